// The public API, as a program that embeds the library uses it.

#include <array>
#include <thread>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "io/proto.h"
#include "shapewright/shapewright.h"

namespace shapewright::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int kIntAttribute = 2;

std::string int_attribute(const std::string& name, std::int64_t value) {
  return attribute(name, kIntAttribute, number(3, value));
}

// y = acme::Stack(x), then z = Relu(y).
Model stack_model(const std::string& attributes, int dtype = kFloat) {
  return Model::from_bytes(
      model(node("Stack", {"x"}, {"y"}, named("stack") + nested(7, "acme") + attributes) +
            node("Relu", {"y"}, {"z"}) + input("x", tensor_type(dtype, {"batch", "frames", "80"})) +
            output("z")) +
      opset("acme", 1));
}

OpDef stack_op() {
  return {.name = "Stack",
          .domain = "acme",
          .inputs = {{"x", "T"}},
          .outputs = {{"y", "T"}},
          .attributes = {{"factor", std::int64_t{2}}},
          .types = {{"T", {DType::kFloat32}}},
          .infer = [](InferContext& op) {
            const Shape& x = op.shape(0, 3);
            const auto factor = op.attribute<std::int64_t>("factor");
            op.require(eq(mod(x[1], factor), 0), "the frames must fill whole groups");
            op.set_shape(0, {x[0], floor_div(x[1], factor), x[2] * factor});
          }};
}

InferOptions with(const OpDef& op) {
  auto registry = std::make_shared<Registry>();
  registry->add(op);
  return {.registry = registry};
}

std::string shape_of(const InferResult& result, std::string_view tensor) {
  const std::optional<Shape>& shape = result.tensor(tensor).shape;
  return shape ? to_string(*shape) : "unknown";
}

TEST(CustomOp, GivesShapesAndLegalSizes) {
  EXPECT_EQ(shape_of(stack_model("").infer(with(stack_op())), "z"), "[batch, frames // 2, 160]");
  const InferResult result = stack_model(int_attribute("factor", 4)).infer(with(stack_op()));
  EXPECT_EQ(shape_of(result, "z"), "[batch, frames // 4, 320]");
  EXPECT_EQ(result.tensor("z").dtype, DType::kFloat32);
  ASSERT_EQ(result.legal_sizes.size(), 1U);
  EXPECT_EQ(result.legal_sizes[0].text, "frames % 4 == 0");
  EXPECT_THAT(result.legal_sizes[0].nodes, ElementsAre("stack"));
}

TEST(CustomOp, StaysInItsOwnRegistry) {
  EXPECT_TRUE(with(stack_op()).registry->contains("acme", "Stack", 1));
  EXPECT_FALSE(Registry().contains("acme", "Stack", 1));
  const InferResult result = stack_model("").infer();
  EXPECT_EQ(shape_of(result, "z"), "unknown");
  EXPECT_THAT(result.tensor("z").reason, HasSubstr("acme::Stack"));
}

TEST(CustomOp, NodesAreCheckedAgainstTheDefinition) {
  const auto error = [](const Model& model) {
    return model.infer(with(stack_op())).diagnostics.at(0).message;
  };
  EXPECT_THAT(error(stack_model("", kInt64)), HasSubstr("does not take int64"));
  EXPECT_THAT(error(stack_model(int_attribute("facter", 4))),
              HasSubstr("no attribute called facter"));
  EXPECT_THAT(error(stack_model(int_attribute("factor", 0))), HasSubstr("divided by zero"));
  OpDef strict = stack_op();
  strict.attributes[0].required = true;
  EXPECT_THAT(stack_model("").infer(with(strict)).diagnostics.at(0).message,
              HasSubstr("factor is missing"));
}

TEST(CustomOp, MisuseThrows) {
  OpDef op = stack_op();
  op.infer = [](InferContext& context) { context.attribute<float>("factor"); };
  EXPECT_THROW(stack_model("").infer(with(op)), UsageError);
  op.infer = nullptr;
  EXPECT_THROW(with(op), UsageError);
}

TEST(CustomOp, CanMakeADataDependentDim) {
  OpDef op = stack_op();
  op.infer = [](InferContext& context) {
    context.set_shape(0, {context.data_dependent(context.shape(0)[1])});
  };
  const InferResult result = stack_model("").infer(with(op));
  EXPECT_EQ(shape_of(result, "z"), "[count]");
  EXPECT_EQ(result.symbols.back().kind, SymbolKind::kData);
  EXPECT_EQ(to_string(result.symbols.back().bound.value_or(0)), "frames");
}

std::vector<std::int64_t> dims_of(const ShapeProgram& program, std::string_view tensor) {
  const auto dims =
      program.shape(program.tensor_index(tensor)).value_or(std::span<const std::int64_t>());
  return {dims.begin(), dims.end()};
}

TEST(ShapeProgram, GivesWhatInferenceGivesAtEachSize) {
  const Model model = stack_model(int_attribute("factor", 4));
  InferOptions options = with(stack_op());
  ShapeProgram program = compile(model.infer(options));
  EXPECT_THAT(program.symbols(), ElementsAre("batch", "frames"));
  for (std::int64_t frames = 1; frames <= 20; ++frames) {
    options.dims = {{"batch", 3}, {"frames", frames}};
    const ShapeProgram::Violation* violation = program.run(std::array<std::int64_t, 2>{3, frames});
    EXPECT_EQ(has_errors(model.infer(options).diagnostics), frames % 4 != 0);
    ASSERT_EQ(violation != nullptr, frames % 4 != 0);
    if (violation != nullptr) {
      EXPECT_EQ(violation->node, "stack");
    } else {
      EXPECT_THAT(dims_of(program, "z"), ElementsAre(3, frames / 4, 320));
    }
  }
}

TEST(ShapeProgram, RefusesSizesThatItWasNotMadeFor) {
  const Model model =
      Model::from_bytes(test::model(node("Flatten", {"x"}, {"y"}, int_attribute("axis", 0)) +
                                    input("x", tensor_type(kFloat, {"a", "b"})) + output("y")));
  ShapeProgram program = compile(model.infer());
  const ShapeProgram::Violation* empty = program.run(std::array<std::int64_t, 2>{0, 5});
  ASSERT_NE(empty, nullptr);
  EXPECT_EQ(empty->expr, "a >= 1");
  EXPECT_NE(program.run(std::array<std::int64_t, 2>{1LL << 40, 1LL << 40}), nullptr);
  EXPECT_THROW(program.run(std::array<std::int64_t, 1>{1}), UsageError);
  EXPECT_THROW(program.tensor_index("missing"), UsageError);
}

TEST(ShapeProgram, WaitsForDataDependentSizes) {
  const Model model = Model::from_bytes(test::model(
      node("NonZero", {"x"}, {"i"}) + node("Concat", {"i", "i"}, {"y"}, int_attribute("axis", 1)) +
      input("x", tensor_type(kFloat, {"n"})) + output("y")));
  ShapeProgram program = compile(model.infer());
  ASSERT_EQ(program.run(std::array<std::int64_t, 1>{9}), nullptr);
  EXPECT_THAT(dims_of(program, "y"), ElementsAre(1, ShapeProgram::kUnknownDim));
  ASSERT_EQ(program.run(std::array<std::int64_t, 2>{9, 4}), nullptr);
  EXPECT_THAT(dims_of(program, "y"), ElementsAre(1, 8));
}

TEST(Model, ServesSeveralThreads) {
  const Model model = stack_model("");
  std::array<std::string, 4> shapes;
  {
    std::vector<std::jthread> threads;
    for (std::string& shape : shapes) {
      threads.emplace_back([&] { shape = shape_of(model.infer(with(stack_op())), "z"); });
    }
  }
  EXPECT_THAT(shapes, testing::Each("[batch, frames // 2, 160]"));
}

}  // namespace
}  // namespace shapewright::test
