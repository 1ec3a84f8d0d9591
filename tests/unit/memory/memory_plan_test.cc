#include <gtest/gtest.h>

#include "io/proto.h"
#include "shapewright/memory.h"
#include "shapewright/model.h"

namespace shapewright::test {
namespace {

// Neither the model nor the result outlives this call.
MemoryPlan outer_product(const InferOptions& options = {}) {
  return MemoryPlan(Model::from_bytes(model(input("a", tensor_type(kFloat, {"rows", "8"})) +
                                            input("b", tensor_type(kFloat, {"8", "columns"})) +
                                            node("MatMul", {"a", "b"}, {"y"}) + output("y")))
                        .infer(options));
}

TEST(MemoryPlan, QuickAnswersAgreeWithTheFullOne) {
  const MemoryPlan plan = outer_product();
  for (const std::int64_t rows : {1, 16, 17, 1000}) {
    for (const std::int64_t columns : {1, 33, 5000}) {
      const Dims dims{{"rows", rows}, {"columns", columns}};
      const MemoryResult result = plan.estimate(dims);
      EXPECT_GT(result.peak_live, 4 * rows * columns);
      EXPECT_EQ(plan.peak_live(dims), result.peak_live);
      EXPECT_EQ(plan.any_size_arena(dims), result.model->any_size_arena);
      EXPECT_LE(result.arena, result.model->any_size_arena);
    }
  }
}

TEST(MemoryPlan, KeepsTheSizesThatInferenceWasGiven) {
  const MemoryPlan plan = outer_product({.dims = {{"rows", 40}}});
  EXPECT_EQ(plan.peak_live({{"columns", 9}}),
            outer_product().peak_live({{"rows", 40}, {"columns", 9}}));
  EXPECT_THROW(plan.peak_live({{"rows", 41}, {"columns", 9}}), UsageError);
}

TEST(MemoryPlan, RefusesSizesThatItCannotUse) {
  const MemoryPlan plan = outer_product();
  EXPECT_THROW(plan.peak_live({{"rows", 1}}), UsageError);
  EXPECT_THROW(plan.peak_live({{"rows", 1}, {"columns", 1}, {"depth", 1}}), UsageError);
  EXPECT_THROW(plan.peak_live({{"rows", 1LL << 40}, {"columns", 1LL << 40}}), SizeOverflowError);
  EXPECT_THROW(MemoryPlan{InferResult()}, UsageError);
}

}  // namespace
}  // namespace shapewright::test
