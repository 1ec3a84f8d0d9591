#include "emulator_host/kernels.h"
#include "emulator_host/support.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace shapewright::emulator::test {
namespace {

using ge::DT_INT32, ge::GRAPH_SUCCESS;
using testing::ElementsAre, testing::IsEmpty;
using Ints = std::vector<int32_t>;

bool needs_atomic = true;

/// The tiling data is the number of elements, and the workspace has room for one.
ge::graphStatus count_elements(gert::TilingContext* context) {
  *context->GetTilingData<uint32_t>() = context->GetInputTensor(0)->GetShapeSize();
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize() + sizeof(int32_t);
  context->SetNeedAtomic(needs_atomic);
  return context->SetBlockDim(1);
}

struct Runnable : ops::OpDef {
  explicit Runnable(const char* name) : OpDef(name) {
    AICore().SetTiling(count_elements).AddConfig("ascend910b");
  }
};

struct Join : Runnable {
  explicit Join(const char* name) : Runnable(name) {
    Input("parts").ParamType(ops::DYNAMIC).DataType({DT_INT32});
    Input("bias").ParamType(ops::OPTIONAL).DataType({DT_INT32});
    Output("y").DataType({DT_INT32});
  }
};
OP_ADD(Join);

struct Bump : Runnable {
  explicit Bump(const char* name) : Runnable(name) {
    Input("x").DataType({DT_INT32});
    Output("x").Follow("x");
  }
};
OP_ADD(Bump);

struct Preset : Runnable {
  explicit Preset(const char* name) : Runnable(name) {
    Input("x").DataType({DT_INT32});
    Output("y").Follow("x").InitValue({ops::ScalarType::INT32, -7});
  }
};
OP_ADD(Preset);

struct Bounded : Runnable {
  explicit Bounded(const char* name) : Runnable(name) {
    Input("x").DataType({DT_INT32});
    Output("y").DataType({DT_INT32});
    SetInferShape([](gert::InferShapeContext* context) {
      *context->GetOutputShape(0) = {-1};
      return GRAPH_SUCCESS;
    });
    SetInferShapeRange([](gert::InferShapeRangeContext* context) {
      *context->GetOutputShapeRange(0)->GetMin() = {0};
      *context->GetOutputShapeRange(0)->GetMax() = *context->GetInputShapeRange(0)->GetMax();
      return GRAPH_SUCCESS;
    });
  }
};
OP_ADD(Bounded);

struct Refusing : Bounded {
  explicit Refusing(const char* name) : Bounded(name) {
    SetInferShape([](gert::InferShapeContext*) { return ge::GRAPH_FAILED; });
  }
};
OP_ADD(Refusing);

Tensor ints(const std::string& name, const Ints& values) {
  return make_tensor(name, "int32", {static_cast<int64_t>(values.size())}, values);
}

KernelEntry find_first_only(const Variant&) { return bump_first; }

TEST(Run, AKernelGetsListsOptionalInputsAndAWorkspace) {
  Call call = {"Join", {make_tensor("parts", "int32", {2, 1}, Ints{1, 2}), ints("parts", {3})}};
  EXPECT_TRUE(finds(run(call).report.findings, "error bad-inference", "size of y is not known"));
  call.outputs = {{"y", "", {3}}};
  EXPECT_TRUE(finds(run(call).report.findings, "error missing-kernel", "int32"));

  register_kernel({.op = "Join", .family = "ascend910b", .dtypes = {"int8"}}, bump_first);
  register_kernel({.op = "Join", .family = "ascend910b"}, join_parts);
  const Result plain = run(call);
  EXPECT_THAT(codes(plain.report.findings), IsEmpty());
  EXPECT_TRUE(plain.report.finished);
  EXPECT_THAT(plain.outputs[0].values<int32_t>(), ElementsAre(1, 2, 3));
  call.inputs.push_back(ints("bias", {10}));
  EXPECT_THAT(run(call).outputs[0].values<int32_t>(), ElementsAre(11, 12, 13));
}

TEST(Run, AnOutputWithAnInputsNameUpdatesACopy) {
  const Call call = {"Bump", {ints("x", {4, 5})}};
  const Result result = run(call, find_first_only);
  EXPECT_THAT(codes(result.report.findings), IsEmpty());
  EXPECT_THAT(result.outputs[0].values<int32_t>(), ElementsAre(6, 5));
  EXPECT_THAT(call.inputs[0].values<int32_t>(), ElementsAre(4, 5));
}

TEST(Run, InitValueNeedsSetNeedAtomic) {
  const Call call = {"Preset", {ints("x", {4, 5})}};
  const Result result = run(call, find_first_only);
  EXPECT_THAT(codes(result.report.findings), IsEmpty());
  EXPECT_THAT(result.outputs[0].values<int32_t>(), ElementsAre(6, -7));
  needs_atomic = false;
  EXPECT_THAT(codes(run(call, find_first_only).report.findings),
              ElementsAre("warning bad-tiling", "error unwritten-output"));
  needs_atomic = true;
}

TEST(Run, ADataDependentOutputGetsTheTopOfItsRange) {
  const Result result = run({"Bounded", {ints("x", {4, 5, 6})}}, find_first_only);
  EXPECT_THAT(codes(result.report.findings), IsEmpty());
  EXPECT_THAT(result.outputs[0].shape, ElementsAre(3));
}

TEST(Run, InferShapeCannotStopACallThatGivesEveryShape) {
  Call call = {"Refusing", {ints("x", {4})}};
  EXPECT_TRUE(finds(run(call, find_first_only).report.findings, "error infer-failed", "no reason"));
  call.outputs = {{"y", "", {1}}};
  const Result result = run(call, find_first_only);
  EXPECT_TRUE(finds(result.report.findings, "warning infer-failed", "no reason"));
  EXPECT_THAT(result.outputs[0].values<int32_t>(), ElementsAre(5));
}

TEST(Run, NothingRunsForAnEmptyOutputOrAnotherChip) {
  const auto forbid = [](const Variant&) -> KernelEntry { throw std::logic_error("asked"); };
  const Result empty = run({"Preset", {{"x", "int32", {0, 3}}}}, forbid);
  EXPECT_TRUE(empty.report.finished);
  EXPECT_THAT(empty.outputs[0].shape, ElementsAre(0, 3));

  const Result other =
      run({.op = "Preset", .inputs = {ints("x", {1})}, .soc = "ascend310p3"}, forbid);
  EXPECT_TRUE(finds(other.report.findings, "error unsupported-soc", "only for ascend910b"));
  EXPECT_FALSE(other.report.finished);
  EXPECT_THROW(run({"Preset", {{"x", "int32", {3}}}}, forbid), std::invalid_argument);
}

}  // namespace
}  // namespace shapewright::emulator::test
