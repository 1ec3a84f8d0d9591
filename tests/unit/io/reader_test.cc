#include "io/onnx/reader.h"

#include <gmock/gmock.h>

#include "io/proto.h"

namespace shapewright::test {
namespace {

using testing::ElementsAre;
using Kind = Attribute::Kind;

TEST(Reader, ReadsNodesDeclarationsAndImports) {
  const auto module = read_onnx_bytes(
      model(node("Clip", {"x", "", "x"}, {"", "y"}, named("clip") + nested(7, "ai.onnx")) +
            input("x", tensor_type(kFloat, {"n", "-1", "", "3"})) + output("y")) +
      opset("ai.onnx", 13) + opset("custom", 2));
  EXPECT_EQ(module->ir_version, 10);
  ASSERT_EQ(module->opsets.size(), 3);
  EXPECT_EQ(opset_version(module->opsets, ""), 13);
  EXPECT_EQ(opset_version(module->opsets, "custom"), 2);

  const Node& clip = module->graph.nodes.at(0);
  EXPECT_EQ(clip.name, "clip");
  EXPECT_EQ(clip.op, "Clip");
  EXPECT_EQ(clip.domain, "");
  EXPECT_THAT(names_of(*module, clip.inputs), ElementsAre("x", "-", "x"));
  EXPECT_THAT(clip.outputs, ElementsAre(kNoValue, module->graph.outputs.at(0).value));
  EXPECT_EQ(module->graph.outputs[0].type.dims, std::nullopt);

  const DeclaredType& x = module->graph.inputs.at(0).type;
  EXPECT_EQ(x.dtype, DType::kFloat32);
  const auto is_dim = [](std::optional<std::int64_t> value, std::string_view name) {
    return testing::FieldsAre(value, name, testing::Eq(std::nullopt));
  };
  EXPECT_THAT(x.dims.value(), ElementsAre(is_dim(std::nullopt, "n"), is_dim(-1, ""),
                                          is_dim(std::nullopt, ""), is_dim(3, "")));
}

TEST(Reader, ListsWrappersOutermostFirst) {
  using enum DeclaredType::Wrapper;
  const std::string sequence = nested(4, nested(1, tensor_type(kInt64, {})));
  const auto module = read_onnx_bytes(
      model(input("x", nested(9, nested(1, sequence))) + input("map", nested(5, ""))));
  const DeclaredType& x = module->graph.inputs.at(0).type;
  EXPECT_THAT(x.wrappers, ElementsAre(kOptional, kSequence));
  EXPECT_EQ(x.dtype, DType::kInt64);
  EXPECT_EQ(x.dims.value().size(), 0);
  EXPECT_THAT(module->graph.inputs.at(1).type.wrappers, ElementsAre(kOther));
}

TEST(Reader, ReadsAttributesWithOrWithoutTheirType) {
  const std::string text(1000, 't');
  for (const int typed : {1, 0}) {
    std::string all = attribute("f", typed, fixed32(2, 0.5F));
    all += attribute("i", 2 * typed, number(3, -7));
    all += attribute("s", 3 * typed, nested(4, text));
    all += attribute("t", 4 * typed, nested(5, tensor("", kInt64, {}, packed(7, {9}))));
    all += attribute("fs", 6 * typed, fixed32(7, 1) + nested(7, raw<float>({2, 3})));
    all += attribute("is", 7 * typed, packed(8, {1, -2}) + unpacked(8, {3}));
    all += attribute("ss", 8 * typed, nested(9, "a") + nested(9, ""));
    all += attribute("tp", 13 * typed, nested(14, tensor_type(kFloat, {})));
    const auto module = read_onnx_bytes(model(node("Op", {}, {"y"}, all)));
    const std::vector<Attribute>& read = module->graph.nodes.at(0).attributes;
    std::vector<Kind> kinds;
    for (const Attribute& each : read) kinds.push_back(each.kind);
    ASSERT_EQ(kinds, (std::vector{Kind::kFloat, Kind::kInt, Kind::kString, Kind::kTensor,
                                  Kind::kFloats, Kind::kInts, Kind::kStrings, Kind::kType}));
    EXPECT_EQ(read[0].real, 0.5F);
    EXPECT_EQ(read[1].integer, -7);
    EXPECT_EQ(read[2].string, text);
    EXPECT_EQ(read[3].tensor->integer_at(0), 9);
    EXPECT_THAT(read[4].floats, ElementsAre(1, 2, 3));
    EXPECT_THAT(read[5].ints, ElementsAre(1, -2, 3));
    EXPECT_THAT(read[6].strings, ElementsAre("a", ""));
    EXPECT_EQ(read[7].type->dtype, DType::kFloat32);
  }
}

TEST(Reader, AKindNeverPromisesAMissingPointer) {
  const auto module = read_onnx_bytes(model(node(
      "Op", {}, {"y"}, attribute("t", 4, "") + attribute("g", 5, "") + attribute("is", 7, ""))));
  const Node& op = module->graph.nodes.at(0);
  EXPECT_EQ(op.attribute("t")->kind, Kind::kOther);
  EXPECT_EQ(op.attribute("g")->kind, Kind::kOther);
  EXPECT_EQ(op.attribute("is")->kind, Kind::kInts);
}

TEST(Reader, AnInitializerListedAsAnInputIsNoInput) {
  const auto module = read_onnx_bytes(
      model(input("w") + input("x") + initializer("w", kInt64, {1}, packed(7, {4}))));
  ASSERT_EQ(module->graph.inputs.size(), 1);
  EXPECT_EQ(module->name_of(module->graph.inputs[0].value), "x");
  EXPECT_EQ(module->name_of(module->graph.initializers.at(0).value), "w");
}

TEST(Reader, IgnoresClaimsAboutTensorsThatDoNotExist) {
  const auto module = read_onnx_bytes(
      model(node("Op", {}, {"y"}) + value_info("gone") + value_info("") + value_info("y")));
  ASSERT_EQ(module->graph.claims.size(), 1);
  EXPECT_EQ(module->graph.claims[0].value, module->graph.nodes.at(0).outputs.at(0));
}

TEST(Reader, SortsByWhatSubgraphsCaptureAndNumbersTheResult) {
  const auto module = read_onnx_bytes(model(
      node("If", {"x"}, {"y"}, subgraph(node("Neg", {"late"}, {"t"}) + output("t"))) +
      node("Abs", {"x"}, {"other"}, named("mine")) + node("Relu", {"x"}, {"late"}) + input("x")));
  EXPECT_THAT(node_names(module->graph), ElementsAre("Relu_1", "If_0", "Neg_2", "mine"));
  std::int32_t next = 0;
  for_each_node(module->graph, [&](const Node& each) { EXPECT_EQ(each.id, next++); });
  EXPECT_EQ(module->node_count, 4);
}

TEST(Reader, ASubgraphShadowsOuterNamesOnlyWithinItself) {
  const std::string body = input("x") + node("Add", {"x", "k"}, {"y"}) + output("y");
  const auto module =
      read_onnx_bytes(model(node("Loop", {}, {"y"}, subgraph(body)) +
                            node("Add", {"x", "y"}, {"z"}) + input("x") + input("k")));
  const Graph& outer = module->graph;
  const Graph& inner = *outer.nodes.at(0).attributes.at(0).graph;
  EXPECT_NE(inner.inputs[0].value, outer.inputs[0].value);
  EXPECT_NE(inner.outputs[0].value, outer.nodes[0].outputs[0]);
  EXPECT_THAT(inner.nodes[0].inputs, ElementsAre(inner.inputs[0].value, outer.inputs[1].value));
  EXPECT_THAT(outer.nodes[1].inputs, ElementsAre(outer.inputs[0].value, outer.nodes[0].outputs[0]));
}

TEST(Reader, ReadsFunctionsWithReferencesDefaultsAndOverloads) {
  const std::string fast = call("Elu", attribute("alpha", 1, nested(21, "k"))) +
                           nested(11, nested(1, "k") + fixed32(2, 2) + number(20, 1)) +
                           nested(9, number(2, 16)) + nested(13, "fast");
  // One overload may call another.
  const auto module =
      read_onnx_bytes(model(node("F", {"a"}, {"b"}) + input("a")) +
                      function("F", call("F", nested(8, "fast"))) + function("F", fast));
  EXPECT_EQ(module->functions.at(0).body.nodes.at(0).overload, "fast");
  const Function& f = module->functions.at(1);
  EXPECT_EQ(f.overload, "fast");
  EXPECT_EQ(opset_version(f.opsets, ""), 16);
  EXPECT_EQ(f.defaults.at(0).real, 2);
  EXPECT_EQ(f.body.nodes.at(0).attributes.at(0).reference, "k");
  EXPECT_THAT(f.body.nodes[0].inputs, ElementsAre(f.body.inputs.at(0).value));
  EXPECT_NE(f.body.inputs[0].value, module->graph.inputs[0].value);
  EXPECT_EQ(module->node_count, 3);
}

TEST(Reader, MergesARepeatedGraphField) {
  const auto module = read_onnx_bytes(model(node("Neg", {"t"}, {"y"})) +
                                      nested(7, node("Abs", {"x"}, {"t"}) + input("x")));
  EXPECT_THAT(node_names(module->graph), ElementsAre("Abs_1", "Neg_0"));
}

TEST(Reader, AFileFromBeforeImportsUsesOpsetOne) {
  const auto module = read_onnx_bytes(number(1, 2) + nested(7, input("x") + output("x")));
  EXPECT_EQ(opset_version(module->opsets, ""), 1);
}

}  // namespace
}  // namespace shapewright::test
