// A program of its own, because it replaces operator new.

#include <array>

#include <gtest/gtest.h>

#include "allocation/counted_new.h"
#include "io/proto.h"
#include "runtime/echo.h"
#include "shapewright/shapewright.h"

namespace shapewright::test {
namespace {

TEST(ShapeProgram, RunsWithoutAllocating) {
  const std::size_t at_start = allocation_count();
  const Model pair = Model::from_bytes(model(node("Add", {"x", "y"}, {"z"}) +
                                             input("x", tensor_type(kFloat, {"a"})) +
                                             input("y", tensor_type(kFloat, {"b"})) + output("z")));
  ShapeProgram program = compile(pair.infer());
  const std::size_t z = program.tensor_index("z");
  const std::size_t before = allocation_count();
  std::int64_t sum = 0;
  for (std::int64_t b = 1; b <= 8; ++b) {
    if (program.run(std::array<std::int64_t, 2>{4, b}) == nullptr) sum += program.shape(z)->front();
  }
  const std::size_t after = allocation_count();
  EXPECT_GT(before, at_start);
  EXPECT_EQ(after, before);
  EXPECT_EQ(sum, 4 + 4);
}

TEST(Session, AllocatesNothingOnceWarmOnAnyPathInAnyFormat) {
  for (const Format format : {Format::kNd, Format::kNc1hwc0}) {
    const auto backend = std::make_shared<EchoBackend>();
    backend->format = format;
    const Session session(echo_plan(), backend, {.dynamic = backend});
    const std::array<EchoRequest, 4> requests{{{1, 4, 4}, {2, 3, 5}, {1, 2, 30}, {5, 3, 3}}};
    Response response;
    const auto run_all = [&] {
      for (const EchoRequest& request : requests) session.run(request.inputs, response);
      return allocation_count() + static_cast<std::size_t>(session.pool().statistics().allocations);
    };
    run_all();
    const std::size_t warm = run_all();
    EXPECT_EQ(run_all(), warm);
  }
}

}  // namespace
}  // namespace shapewright::test
