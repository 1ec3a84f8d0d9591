#include "transform/editor.h"

#include <filesystem>

#include <gmock/gmock.h>

#include "io/onnx/draft_writer.h"
#include "io/onnx/reader.h"
#include "io/proto.h"

namespace shapewright::transform {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::string floats() { return test::tensor_type(test::kFloat, {"n"}); }

// Two softmaxes. The first is guarded against its own NaNs, the second against those of the input.
std::shared_ptr<const Module> guarded_softmaxes() {
  using namespace test;
  return read_onnx_bytes(
      model(input("x", floats()) + initializer("zero", kFloat, {}, nested(9, raw<float>({0}))) +
            node("Softmax", {"x"}, {"a"}) + node("IsNaN", {"a"}, {"a_nan"}) +
            node("Where", {"a_nan", "zero", "a"}, {"b"}, named("guard")) +
            node("Softmax", {"b"}, {"c"}) + node("IsNaN", {"x"}, {"x_nan"}) +
            node("Where", {"x_nan", "zero", "c"}, {"y"}) + output("y", floats())));
}

std::vector<std::string_view> ops_of(const Module& module) {
  std::vector<std::string_view> ops;
  for (const Node& node : module.graph.nodes) ops.push_back(node.op);
  return ops;
}

test::Names declared(const Module& module, const std::vector<Declaration>& list) {
  test::Names names;
  for (const Declaration& each : list) names.emplace_back(module.name_of(each.value));
  return names;
}

void drop_guards(Editor& editor) {
  editor.patch("drop-guard", [](Patch& p) {
    ValueId x = kNoValue;
    if (p.matches({"Where", {{"IsNaN", {&x}}, {}, &x}})) p.give(0, p.term(x));
  });
}

void add_biases(Editor& editor) {
  editor.patch("bias", [](Patch& p) {
    if (p.node.op != "Softmax") return;
    const DeclaredType type{.dtype = DType::kFloat32, .dims = std::vector<DeclaredDim>(1)};
    const Term scores = p.in(0) + p.model_input("bias", type);
    p.model_output("scores", scores, type);
    p.give(0, p.op("Softmax", {scores}));
  });
}

TEST(Editor, APatternSpansNodesAndItsVariableMeetsOneValue) {
  const auto source = guarded_softmaxes();
  Editor editor(source);
  const auto result = editor.run({drop_guards}).module();
  EXPECT_THAT(ops_of(*result), ElementsAre("Softmax", "Identity", "Softmax", "IsNaN", "Where"));
  EXPECT_THAT(editor.log, ElementsAre(testing::Field(&Rewrite::node, "guard")));
  EXPECT_EQ(source->graph.nodes.size(), 6);
}

TEST(Editor, PatchesShareANewInputAndAddOutputs) {
  const auto result = Editor(guarded_softmaxes()).run({add_biases}).module();
  EXPECT_THAT(declared(*result, result->graph.inputs), ElementsAre("x", "bias"));
  EXPECT_THAT(declared(*result, result->graph.outputs), ElementsAre("y", "scores", "scores_1"));
  EXPECT_FALSE(has_errors(infer(result, {}).diagnostics));
}

TEST(Editor, ARefusedPatchAddsNothing) {
  const auto source = guarded_softmaxes();
  Editor editor(source);
  EXPECT_FALSE(editor.patch("mask", [](Patch& p) {
    p.model_input("mask", {.dtype = DType::kBool});
    p.model_input("x", {.dtype = DType::kInt64});
  }));
  const auto result = editor.module();
  EXPECT_THAT(declared(*result, result->graph.inputs), ElementsAre("x"));
  EXPECT_THAT(editor.log, IsEmpty());
  EXPECT_THAT(editor.refusal(source->graph.nodes[0]),
              testing::Pointee(testing::HasSubstr("another dtype")));
}

TEST(Editor, AnotherEditorGoesOnFromAResultAndWritesItsWeights) {
  const auto both = Editor(guarded_softmaxes()).run({drop_guards, add_biases}).module();
  Editor second(Editor(guarded_softmaxes()).run({drop_guards}).module());
  second.run({add_biases});
  const std::string path = testing::TempDir() + "shapewright_editor_test.onnx";
  onnx::write_draft(second.draft(), path);
  const auto written = read_onnx_file(path);
  std::filesystem::remove(path);
  EXPECT_EQ(ops_of(*written), ops_of(*both));
  EXPECT_THAT(declared(*written, written->graph.inputs), ElementsAre("x", "bias"));
  EXPECT_THAT(declared(*written, written->graph.outputs), ElementsAre("y", "scores", "scores_1"));
  ASSERT_EQ(written->graph.initializers.size(), 1);
  EXPECT_EQ(written->graph.initializers[0].constant.real_at(0), 0);
}

}  // namespace
}  // namespace shapewright::transform
