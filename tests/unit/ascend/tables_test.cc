#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ascend/builtin_stores.h"
#include "ascend/engine_choice.h"
#include "ascend/parsers.h"
#include "ascend/target.h"

namespace shapewright::ascend {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using enum DType;

// The result points into `target`.
Choice choose(const Target& target, std::string_view op, const Operands& operands) {
  return choose_engine(find_parser(op)->candidates, operands, target.stores, target.mode);
}

Engine engine(const char* soc, std::string_view op, const Operands& operands,
              const char* mode = "") {
  return choose(load_target({.soc = soc, .precision_mode = mode}), op, operands).engine;
}

TEST(Soc, NamesIgnoreCaseAndThePrefix) {
  EXPECT_EQ(find_soc("ASCEND910b4-1")->name, "Ascend910B4-1");
  EXPECT_EQ(find_soc(" 310p3 ")->name, "Ascend310P3");
  EXPECT_EQ(find_soc("Ascend910B")->family, "910");
  EXPECT_FALSE(find_soc("Ascend310P"));
}

TEST(Soc, AFamilyNameListsItsMembers) {
  EXPECT_THAT([] { load_target({.soc = "Ascend310B"}); },
              ThrowsMessage<UsageError>(HasSubstr(": Ascend310B1, Ascend310B2")));
}

TEST(Precision, Bfloat16ModesNeedASocThatHasIt) {
  EXPECT_THROW(load_target({.soc = "310P3", .precision_mode = "allow_fp32_to_bf16"}), UsageError);
  EXPECT_NO_THROW(load_target({.soc = "910B3", .precision_mode = "allow_fp32_to_bf16"}));
}

TEST(Precision, DecidesTheDTypeOfVectorKernelsButNotOfTheCube) {
  const auto computed = [](const char* mode, std::string_view op) {
    const Target target = load_target({.soc = "910B3", .precision_mode = mode});
    return choose(target, op, {.inputs = {kFloat32, kFloat32}}).computes_in;
  };
  EXPECT_EQ(computed("", "Sub"), kFloat16);
  EXPECT_EQ(computed("allow_fp32_to_fp16", "Sub"), kFloat32);
  EXPECT_EQ(computed("allow_fp32_to_fp16", "Conv"), kFloat16);
  EXPECT_EQ(computed("must_keep_origin_dtype", "Conv"), kFloat32);
}

TEST(Parsers, KnowTheirOpsets) {
  EXPECT_TRUE(find_parser("ReduceL2")->takes(17));
  EXPECT_FALSE(find_parser("ReduceL2")->takes(18));
  EXPECT_FALSE(find_parser("Relu")->takes(1000));
  EXPECT_EQ(find_parser("LayerNormalization")->nearest_opset(14), 17);
  EXPECT_EQ(find_parser("Loop"), nullptr);
}

TEST(Engines, EverydayOperatorsReachTheAiCoreOfEverySoc) {
  for (const char* soc : {"310", "310P3", "310B4", "910B3"}) {
    const Target target = load_target({.soc = soc});
    for (const char* op : {"Add",           "AveragePool", "BatchNormalization",
                           "Concat",        "Conv",        "ConvTranspose",
                           "Einsum",        "Gemm",        "GlobalAveragePool",
                           "LSTM",          "MatMul",      "MaxPool",
                           "Pad",           "ReduceSum",   "Resize",
                           "Resize/linear", "Slice",       "Softmax",
                           "Split",         "TopK",        "Transpose"}) {
      const Operands operands{.inputs = {kFloat32, kFloat32}, .rest_is_constant = true};
      EXPECT_EQ(choose(target, op, operands).engine, Engine::kAiCore) << op << " on " << soc;
    }
  }
}

TEST(Engines, KnownCausesOfTheAiCpu) {
  EXPECT_EQ(engine("310P3", "Div", {.inputs = {kInt64, kInt64}}), Engine::kAiCpu);
  EXPECT_EQ(engine("310P3", "Div", {.inputs = {kInt32, kInt32}}), Engine::kAiCore);
  EXPECT_EQ(engine("310P3", "Sin", {.inputs = {kFloat64}}), Engine::kAiCpu);
  EXPECT_EQ(engine("310P3", "NonZero", {.inputs = {kBool}, .output = kInt64}), Engine::kAiCpu);
  const Operands scatter{.inputs = {kFloat32, kInt64, kFloat32}};
  EXPECT_EQ(engine("310P3", "ScatterElements", scatter), Engine::kAiCpu);
  EXPECT_EQ(engine("910B3", "ScatterElements", scatter), Engine::kAiCore);
  EXPECT_EQ(engine("310P3", "MaxPool", {.inputs = {kFloat32}}, "must_keep_origin_dtype"),
            Engine::kAiCpu);
}

TEST(Engines, CastsGoByPairs) {
  EXPECT_EQ(engine("310P3", "Cast", {.inputs = {kInt16}, .output = kFloat16}), Engine::kAiCore);
  EXPECT_EQ(engine("310P3", "Cast", {.inputs = {kInt16}, .output = kInt32}), Engine::kAiCpu);
}

TEST(Engines, AStaticKernelRefusesVaryingShapes) {
  const Target target = load_target({.soc = "310P3"});
  EXPECT_EQ(choose(target, "LRN", {.inputs = {kFloat32}}).engine, Engine::kAiCore);
  const Choice choice = choose(target, "LRN", {.inputs = {kFloat32}, .dynamic = true});
  EXPECT_EQ(choice.miss, Miss::kDynamic);
  EXPECT_EQ(choice.engine, Engine::kUnknown);
}

TEST(Engines, OnlyAFloatThatNothingTakesIsUnsupported) {
  EXPECT_EQ(engine("310P3", "Conv", {.inputs = {kFloat64, kFloat64}}), Engine::kUnsupported);
  EXPECT_EQ(engine("310P3", "Sum", {.inputs = {kInt64, kInt64}}), Engine::kUnknown);
}

}  // namespace
}  // namespace shapewright::ascend
