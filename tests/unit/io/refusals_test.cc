#include <random>
#include <set>

#include <gmock/gmock.h>

#include "graph/nesting.h"
#include "io/onnx/reader.h"
#include "io/onnx/writer.h"
#include "io/proto.h"

namespace shapewright::test {
namespace {

using testing::HasSubstr;

TEST(Refusals, UndefinedAndTwiceDefinedTensors) {
  EXPECT_THAT(refusal(model(node("Abs", {"x"}, {"y"}))),
              HasSubstr("\"x\", used by node \"Abs_0\", is undefined"));
  EXPECT_THAT(refusal(model(output("y"))), HasSubstr("\"y\", used by a graph output"));
  EXPECT_THAT(refusal(model(node("A", {}, {"y"}) + node("B", {}, {"y"}))),
              HasSubstr("\"y\" is defined twice, by node \"A_0\" and by node \"B_1\""));
  EXPECT_THAT(refusal(model(input("x") + input("x"))), HasSubstr("defined twice"));
  EXPECT_THAT(refusal(model(input(""))), HasSubstr("has no name"));
  EXPECT_THAT(refusal(model(node("", {}, {"y"}))), HasSubstr("\"y\" has no op type"));
}

TEST(Refusals, NamesDoNotLeakOutOfSubgraphsOrIntoFunctions) {
  EXPECT_THAT(refusal(model(node("If", {}, {}, subgraph(node("A", {}, {"t"}))) + output("t"))),
              HasSubstr("undefined"));
  EXPECT_THAT(refusal(model(input("x")) + function("F", node("Abs", {"x"}, {"b"}, "", 7))),
              HasSubstr("in function \"F\", tensor \"x\""));
  EXPECT_THAT(refusal(model(node("A", {}, {}, attribute("axis", 2, nested(21, "k"))))),
              HasSubstr("outside any function"));
}

TEST(Refusals, ACycleThroughACapture) {
  EXPECT_THAT(
      refusal(model(node("If", {}, {"y"}, subgraph(output("z"))) + node("B", {"y"}, {"z"}))),
      HasSubstr("cycle through nodes \"If_0\", \"B_1\""));
}

TEST(Refusals, RecursiveAndRepeatedFunctions) {
  const std::string calls_f = subgraph(node("F", {"a"}, {"t"}));
  EXPECT_THAT(refusal(model("") + function("F", call("G")) + function("G", call("If", calls_f))),
              HasSubstr("\"F\" is recursive: it calls itself through \"G\""));
  EXPECT_THAT(refusal(model("") + function("F", call("A")) + function("F", call("B"))),
              HasSubstr("\"F\" is defined twice"));
}

// Subgraphs around a chain of calls, whose last function declares a nested sequence.
std::string nested_model(int graphs, int calls, int sequences) {
  std::string type = tensor_type(kFloat, {});
  for (int i = 0; i < sequences; ++i) type = nested(4, nested(1, type));
  std::string graph = node("F1", {"x"}, {"y"}) + (calls == 0 ? value_info("y", type) : "");
  for (int i = 0; i < graphs; ++i) graph = node("If", {}, {}, subgraph(graph));
  std::string bytes = model(graph + input("x"));
  for (int i = 1; i <= calls; ++i) {
    const std::string claim = i == calls ? nested(12, nested(1, "b") + nested(2, type)) : "";
    bytes += function("F" + std::to_string(i), call("F" + std::to_string(i + 1)) + claim);
  }
  return bytes;
}

TEST(Refusals, GraphsCallsAndTypesShareOneDepthLimit) {
  constexpr int kMax = kMaxNesting;
  EXPECT_EQ(refusal(nested_model(kMax, 0, 0)), "accepted");
  EXPECT_EQ(refusal(nested_model(0, kMax, 0)), "accepted");
  EXPECT_EQ(refusal(nested_model(0, 0, kMax)), "accepted");
  EXPECT_EQ(refusal(nested_model(10, 10, kMax - 20)), "accepted");
  EXPECT_THAT(refusal(nested_model(10, 10, kMax - 19)), HasSubstr("too deep"));
  EXPECT_THAT(refusal(nested_model(kMax + 1, 0, 0)), HasSubstr("too deep"));
  EXPECT_THAT(refusal(nested_model(0, kMax + 1, 0)), HasSubstr("too deep"));
  EXPECT_THAT(refusal(nested_model(0, 0, kMax + 1)), HasSubstr("too deep"));
  EXPECT_THAT(refusal(nested_model(0, 20'000, 0)), HasSubstr("too deep"));
}

TEST(Refusals, CallsThatDoubleAtEveryLevel) {
  std::string bytes = model(node("F0", {"x"}, {"y"}) + input("x"));
  for (int i = 0; i < 60; ++i) {
    const std::string next = "F" + std::to_string(i + 1);
    bytes += function("F" + std::to_string(i), call(next) + node(next, {"a"}, {"c"}, "", 7));
  }
  EXPECT_THAT(refusal(bytes), HasSubstr("expand to more than"));
}

TEST(Refusals, BrokenWireFormat) {
  EXPECT_THAT(refusal(model(number(1, 5))), HasSubstr("damaged at byte 4: a field has the wrong"));
  EXPECT_THAT(refusal(model(node("A", {}, {}, attribute("i", 2, nested(3, "7"))))),
              HasSubstr("wrong wire type"));
  EXPECT_THAT(refusal(model(node("A", {}, {}, attribute("f", 1, number(2, 7))))),
              HasSubstr("wrong wire type"));
  EXPECT_THAT(refusal(model(initializer("w", kFloat, {1}, nested(4, "123")))),
              HasSubstr("mid-number"));
  EXPECT_THAT(refusal(model("\x08" + std::string(11, '\xff'))), HasSubstr("longer than 64 bits"));
  EXPECT_THAT(refusal(model("") + std::string(4, '\0')), HasSubstr("damaged"));
  // Cut to 32 bits, this length would be 0.
  EXPECT_THAT(refusal(model("\x12" + varint(1LL << 32))), HasSubstr("past the end"));
}

TEST(Refusals, EveryCutThatIsNoWholeModelIsCalledTruncated) {
  const std::string bytes = model_of_all_features();
  const std::size_t end_of_imports = bytes.rfind(opset("", 17)) + opset("", 17).size();
  EXPECT_THAT(refusal(""), HasSubstr("empty"));
  for (std::size_t size = 1; size < bytes.size(); ++size) {
    if (size == end_of_imports) continue;
    ASSERT_THAT(refusal(bytes.substr(0, size)), HasSubstr("truncated")) << size;
  }
}

// What later passes take for granted.
void check_invariants(const Graph& graph, std::set<ValueId> visible) {
  for (const Declaration& each : graph.inputs) ASSERT_TRUE(visible.insert(each.value).second);
  for (const auto& [value, constant] : graph.initializers) {
    ASSERT_TRUE(visible.insert(value).second);
    if (!constant.data) continue;
    ASSERT_EQ(std::ssize(*constant.data), constant.count * bit_width(constant.dtype) / 8);
  }
  for (const Node& each : graph.nodes) {
    for (const ValueId value : each.inputs) ASSERT_TRUE(value < 0 || visible.contains(value));
    for (const Attribute& a : each.attributes) {
      ASSERT_EQ(a.kind == Attribute::Kind::kTensor, a.tensor != nullptr);
      ASSERT_EQ(a.kind == Attribute::Kind::kGraph, a.graph != nullptr);
      if (a.graph) check_invariants(*a.graph, visible);
    }
    for (const ValueId value : each.outputs) ASSERT_TRUE(value < 0 || visible.insert(value).second);
  }
  for (const Declaration& each : graph.outputs) ASSERT_TRUE(visible.contains(each.value));
}

TEST(Refusals, AMutatedFileIsRefusedOrSound) {
  const std::string original = model_of_all_features();
  const std::vector<Annotation> annotations = {{"y", DType::kInt8, {{2, "n", {}}}},
                                               {"z", DType::kInt8, {{2}}}};
  int accepted = 0;
  for (unsigned seed = 0; seed < 10'000; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::string bytes = original;
    for (unsigned edit = 0; edit <= seed % 3; ++edit) {
      const auto fresh = static_cast<char>(random());
      const char copied = bytes[random() % bytes.size()];
      bytes[random() % bytes.size()] = seed % 2 == 0 ? fresh : copied;
    }
    if (refusal(bytes) != "accepted") continue;
    ++accepted;
    const auto module = read_onnx_bytes(bytes);
    check_invariants(module->graph, {});
    for (const Function& each : module->functions) check_invariants(each.body, {});
    write_annotated_onnx(*module, annotations, "/dev/null");
    ASSERT_FALSE(HasFailure());
  }
  EXPECT_GT(accepted, 500);
  EXPECT_LT(accepted, 9'000);
}

}  // namespace
}  // namespace shapewright::test
