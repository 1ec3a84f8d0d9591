#include "shapewright/infer_queue.h"

#include <gtest/gtest.h>

#include "io/proto.h"

namespace shapewright::test {
namespace {

TEST(InferQueue, AnswersEverySizeAndPassesErrorsOn) {
  const Model twice = Model::from_bytes(
      model(node("Add", {"x", "x"}, {"y"}) + input("x", tensor_type(kFloat, {"n"})) + output("y")));
  std::vector<std::future<InferResult>> results;
  {
    InferQueue queue(3);
    for (std::int64_t n = 1; n <= 20; ++n)
      results.push_back(queue.submit(twice, {.dims = {{"n", n}}}));
    EXPECT_THROW(queue.submit(twice, {.dims = {{"m", 1}}}).get(), UsageError);
  }
  for (std::size_t k = 0; k < results.size(); ++k)
    EXPECT_EQ(results[k].get().outputs[0].shape, Shape{static_cast<std::int64_t>(k) + 1});
}

}  // namespace
}  // namespace shapewright::test
