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

class SilentBackend : public Backend {
 public:
  void run(const Call& call) override {
    call.allocate_output(0, DType::kFloat32, *call.output_shape(0));
  }
};

TEST(Session, AllocatesNothingOnceWarmWhileItChecksIndicesAndMasks) {
  const Model attend = Model::from_bytes(
      model(initializer("closed", kFloat, {}, nested(9, raw(std::vector{-1e9F}))) +
            node("Where", {"mask", "x", "closed"}, {"scores"}) +
            node("Softmax", {"scores"}, {"weights"}) + node("Gather", {"weights", "at"}, {"y"}) +
            input("x", tensor_type(kFloat, {"n"})) + input("mask", tensor_type(9, {"n"})) +
            input("at", tensor_type(kInt64, {"1"})) + output("y")));
  const auto backend = std::make_shared<SilentBackend>();
  const Session session(*make_plan(attend, {.gears = {{{"n", 4}}, {{"n", 8}}}}).plan, backend,
                        {.dynamic = backend});
  const std::array<float, 3> x{};
  const std::array<bool, 3> mask{false, true, false};
  std::int64_t at = 0;
  const std::array<Input, 3> inputs{{{"x", {x.data(), DType::kFloat32, {3}}},
                                     {"mask", {mask.data(), DType::kBool, {3}}},
                                     {"at", {&at, DType::kInt64, {1}}}}};
  Response response;
  const auto run_all = [&] {
    for (at = -1; at < 2; ++at) session.run(inputs, response);
    return allocation_count();
  };
  run_all();
  const std::size_t warm = run_all();
  EXPECT_EQ(run_all(), warm);
  EXPECT_EQ(session.statistics().padded, 6);
  EXPECT_EQ(session.statistics().dynamic, 3);
}

}  // namespace
}  // namespace shapewright::test
