#include "emulator_host/support.h"
#include "register/op_def_registry.h"

namespace shapewright::emulator::test {
namespace {

using ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_INT32, ge::DT_INT64, ge::FORMAT_ND;
using testing::ElementsAre, testing::HasSubstr, testing::IsEmpty;

struct Conv2DCustom : ops::OpDef {
  explicit Conv2DCustom(const char* name) : OpDef(name) {
    Input("x").DataType({DT_FLOAT16, DT_FLOAT}).Format({FORMAT_ND, ge::FORMAT_NCHW});
    Input("axes")
        .ParamType(ops::OPTIONAL)
        .DataTypeList({DT_INT32, DT_INT64})
        .FormatList({FORMAT_ND});
    Input("bias").ParamType(ops::DYNAMIC).Follow("x");
    Output("y").Follow("bias");
    Attr("alpha").AttrType(ops::OPTIONAL).Float(0.5);
    Attr("pads").ListInt();
    AICore().AddConfig("ascend910b");
  }
};
OP_ADD(Conv2DCustom);
IMPL_OP_OPTILING(Conv2DCustom)
    .Tiling([](gert::TilingContext*) { return ge::GRAPH_SUCCESS; })
    .TilingInputsDataDependency({1});
REGISTER_OP_AICORE_CONFIG(Conv2DCustom, ascend310p, [] {
  ops::OpAICoreConfig config;
  config.ExtendCfgInfo("opFile.value", "conv_small");
  config.Input("x").DataType({DT_FLOAT16});
  return config;
});

TEST(Definition, ListsMultiplyAndFollowersCopy) {
  const Operator op = describe("Conv2DCustom");
  EXPECT_THAT(op.findings, IsEmpty());
  EXPECT_THAT(op.inputs[0].dtypes, ElementsAre("float16", "float16", "float32", "float32"));
  EXPECT_THAT(op.inputs[1].dtypes, ElementsAre("int32", "int64", "int32", "int64"));
  EXPECT_EQ(op.outputs[0].dtypes, op.inputs[0].dtypes);
  EXPECT_THAT(op.outputs[0].formats, ElementsAre("ND", "ND", "NCHW", "NCHW"));
  EXPECT_EQ(op.inputs[1].presence, Presence::kOptional);
  EXPECT_EQ(op.inputs[2].presence, Presence::kDynamic);
  EXPECT_EQ(op.attributes[0].default_value, AttributeValue(0.5));
  EXPECT_EQ(op.attributes[1].type, "list_int");
  EXPECT_FALSE(op.attributes[1].default_value);
}

TEST(Definition, TheSplitFormMergesByName) {
  const Operator op = describe("Conv2DCustom");
  EXPECT_TRUE(op.has_definition && op.has_tiling && op.has_infer_shape);
  EXPECT_FALSE(op.has_infer_dtype || op.has_infer_range || op.inputs[0].value_dependent);
  EXPECT_TRUE(op.inputs[1].value_dependent);
  EXPECT_THAT(operators(), testing::Contains("Conv2DCustom"));
}

TEST(Definition, AFamilyCanReplacePortsAndTheKernelsFile) {
  const Operator small = describe("Conv2DCustom", find_soc("Ascend310P3"));
  EXPECT_THAT(small.families, ElementsAre("ascend310p", "ascend910b"));
  EXPECT_THAT(small.outputs[0].dtypes, ElementsAre("float16", "float16"));
  EXPECT_EQ(small.kernel_file, "conv_small");
  EXPECT_EQ(small.kernel_function, "conv2_d_custom");
  EXPECT_EQ(describe("Conv2DCustom", find_soc("Ascend910B1")).kernel_file, "conv2_d_custom");
}

constexpr int kUnevenLine = __LINE__ + 4;
struct LSTMUnevenV2 : ops::OpDef {
  explicit LSTMUnevenV2(const char* name) : OpDef(name) {
    Input("x").DataType({DT_FLOAT16, DT_FLOAT});
    Output("y").DataType({DT_FLOAT16});
  }
};
OP_ADD(LSTMUnevenV2);

struct Circular : ops::OpDef {
  explicit Circular(const char* name) : OpDef(name) {
    Input("a").Follow("b");
    Input("b").Follow("a");
  }
};
OP_ADD(Circular);

TEST(Definition, FaultsAreFoundAtTheirLine) {
  const Operator op = describe("LSTMUnevenV2");
  EXPECT_EQ(op.kernel_function, "lstm_uneven_v2");
  ASSERT_TRUE(finds(op.findings, "error bad-definition", "list of y has 1 entries, but"));
  EXPECT_EQ(op.findings[0].line, kUnevenLine);
  EXPECT_TRUE(finds(infer({"LSTMUnevenV2", {}}).findings, "error bad-definition", "list of y"));
  EXPECT_FALSE(run({"LSTMUnevenV2", {}}).report.finished);
  EXPECT_TRUE(finds(describe("Circular").findings, "error bad-definition", "a follows b"));
}

TEST(Call, AMalformedOneIsRefused) {
  const Tensor x = {"x", "float32", {2}};
  const auto why = [](const Call& call) { return refusal([&] { infer(call); }); };
  const auto with = [&](const std::vector<Tensor>& inputs) {
    return why({"Conv2DCustom", inputs, {{"pads", Sizes{1}}}});
  };
  EXPECT_EQ(with({x}), "no refusal");
  EXPECT_THAT(with({}), HasSubstr("needs the input x"));
  EXPECT_THAT(with({x, x}), HasSubstr("is one tensor, not 2"));
  EXPECT_THAT(with({x, {"w", "float32", {2}}}), HasSubstr("no input w; it has x, axes, bias"));
  EXPECT_THAT(with({{"x", "real", {2}}}), HasSubstr("not a dtype"));
  EXPECT_THAT(with({{"x", "float32", {2, -2}}}), HasSubstr("not valid"));
  EXPECT_THAT(with({{"x", "float32", Sizes(26, 1)}}), HasSubstr("not valid"));
  EXPECT_THAT(with({{"x", "float32", {2}, std::make_shared<GlobalMemory>(4)}}),
              HasSubstr("4 bytes"));
  EXPECT_THAT(why({"Absent", {}}), HasSubstr("no operator"));
  EXPECT_THAT(why({.op = "Conv2DCustom", .soc = "Ascend1"}), HasSubstr("Ascend910B3"));
  EXPECT_THAT(why({"Conv2DCustom", {x}}), HasSubstr("needs the attribute pads"));
  EXPECT_THAT(why({"Conv2DCustom", {x}, {{"pad", 1}}}), HasSubstr("no attribute pad"));
  for (const AttributeValue& wrong : {AttributeValue(1), {std::vector{1.5}}, {"1"}}) {
    EXPECT_THAT(why({"Conv2DCustom", {x}, {{"pads", wrong}}}), HasSubstr("type list_int"));
  }
  EXPECT_THAT(refusal([] { make_tensor("x", "int32", {3}, std::vector{1}); }),
              HasSubstr("4 bytes"));
}

}  // namespace
}  // namespace shapewright::emulator::test
