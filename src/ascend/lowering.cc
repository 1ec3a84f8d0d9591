#include "ascend/lowering.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "ascend/mindspore_kernels.h"
#include "ascend/quirks.h"
#include "base/text.h"
#include "graph/source_op.h"
#include "ops/custom_op.h"

namespace shapewright::ascend {
namespace {

constexpr Kind kNoParser{"unsupported-op", Severity::kError, "ATC has no parser for {0} (E19010)",
                         "{1}"};
constexpr Kind kNoParserAtOpset{"unsupported-op", Severity::kError,
                                "ATC has no parser for {op} at opset {0} (E19010)",
                                "export at opset {1}, which has one"};
constexpr Kind kLocalFunction{"unsupported-op", Severity::kError,
                              "ATC does not expand the model-local function {0} (E19010)",
                              "inline it with onnx.inliner.inline_local_functions"};

struct Advice {
  std::string_view op;
  std::string_view hint;
};

constexpr std::string_view kUnroll =
    "unroll the loop when exporting, or export its body alone and loop in your application";
constexpr std::string_view kUseAmct =
    "convert the float model, or quantise it with Huawei's AMCT, whose operators ATC takes";
constexpr std::string_view kSpellOut =
    "export at opset 17 or 18, where exporters spell it out in operators that ATC takes";
constexpr std::string_view kSpectrum =
    "compute the spectrum before the model, or write it as a Conv or MatMul with fixed weights";

constexpr auto kAdvice = std::to_array<Advice>({
    {"Loop", kUnroll},
    {"Scan", kUnroll},
    {"SequenceMap", kUnroll},
    {"QuantizeLinear", kUseAmct},
    {"DequantizeLinear", kUseAmct},
    {"DynamicQuantizeLinear", kUseAmct},
    {"QLinearConv", kUseAmct},
    {"QLinearMatMul", kUseAmct},
    {"ConvInteger", kUseAmct},
    {"MatMulInteger", kUseAmct},
    {"Gelu", kSpellOut},
    {"Swish", kSpellOut},
    {"Attention", kSpellOut},
    {"RMSNormalization", kSpellOut},
    {"RotaryEmbedding", kSpellOut},
    {"GroupNormalization", "export at opset 17, where it becomes InstanceNormalization"},
    {"RNN", "use an LSTM or a GRU, or unroll the steps when exporting"},
    {"DFT", kSpectrum},
    {"STFT", kSpectrum},
});

std::string full_name(const Node& node) {
  return node.domain.empty() ? std::string(node.op) : fmt::format("{}::{}", node.domain, node.op);
}

// The name after the slash in data/onnx_parsers.txt; empty for the usual case.
std::string_view variant_of(const Node& node, const ModelView& model) {
  if (spatial_dims(node, model) == 3) return "3d";
  if (node.op == "MaxPool") return has_large_window(node, model) ? "large" : "";
  if (node.op == "BitShift") return string_attribute(node, "direction") == "RIGHT" ? "right" : "";
  if (node.op == "ScatterND") return string_attribute(node, "reduction");
  if (node.op == "Pad") return string_attribute(node, "mode") == "reflect" ? "mirror" : "";
  if (node.op == "Resize" || node.op == "Upsample") {
    const std::string_view mode = string_attribute(node, "mode", "nearest");
    if (mode == "nearest") return "";
    return mode != "cubic" && rank_of(model.input(node, 0)) == 4 ? "linear" : "other";
  }
  return "";
}

// A custom plugin is assumed to pass the node's inputs on in order.
Parser custom_parser(std::string_view name, const Kernel& kernel) {
  Candidate candidate{.kernel = name};
  for (std::size_t i = 0; i < kernel.inputs.size(); ++i) {
    candidate.ports.push_back({PortSource::Kind::kInput, i});
  }
  return {.candidates = {std::move(candidate)}};
}

// MindSpore hands its operators to GE itself, so no ONNX parser can refuse one. Those without a
// row of their own get the kernels of the ONNX operator that they were read as.
const Parser* mindspore_parser(const Node& node, const ModelView& model) {
  static const Parser view{.kind = Parser::Kind::kView};
  static const Parser opaque{.kind = Parser::Kind::kOpaque};
  const Parser* same = node.domain.empty() ? find_parser(node.op) : nullptr;
  if (same != nullptr && same->kind != Parser::Kind::kKernel) return same;
  if (!is_helper(node) && !uses_stored_shape(node)) {
    if (const Parser* own = find_mindspore_kernels(source_op(node))) return own;
  }
  if (same == nullptr) return is_helper(node) ? &view : &opaque;
  const Parser* special = find_parser(fmt::format("{}/{}", node.op, variant_of(node, model)));
  return special != nullptr ? special : same;
}

}  // namespace

std::size_t spatial_dims(const Node& node, const ModelView& model) {
  if (is_one_of(node.op, "MaxPool AveragePool LpPool"))
    return ints_attribute(node, "kernel_shape").size();
  if (node.op != "Conv" && node.op != "ConvTranspose" && node.op != "GridSample") return 0;
  const std::size_t rank = std::max(rank_of(model.input(node, 0)), rank_of(model.input(node, 1)));
  return rank > 2 ? rank - 2 : 0;
}

bool has_large_window(const Node& node, const ModelView& model) {
  constexpr std::int64_t kMostArea = 255;
  constexpr std::int64_t kMostStride = 63;
  if (node.op != "MaxPool" && node.op != "AveragePool") return false;
  const std::vector<std::int64_t>& window = ints_attribute(node, "kernel_shape");
  if (window.size() > 2) return false;
  // An average over the whole image is a reduction, and we expect it to be rewritten as one.
  const std::optional<Shape>& shape = model.input(node, 0).shape;
  if (node.op == "AveragePool" && shape && shape->size() == window.size() + 2 &&
      std::equal(window.begin(), window.end(), shape->begin() + 2,
                 [&](std::int64_t side, Expr dim) { return model.fixed(dim) == side; })) {
    return false;
  }
  std::int64_t area = 1;
  for (const std::int64_t side : window) area *= std::clamp<std::int64_t>(side, 1, kMostArea + 1);
  return area > kMostArea || std::ranges::any_of(ints_attribute(node, "strides"),
                                                 [](std::int64_t s) { return s > kMostStride; });
}

Lowering::Lowering(const ModelView& model, const Target& target) : model_(model) {
  for (const Store* store : {&target.stores.ai_core, &target.stores.ai_cpu}) {
    for (const auto& [name, kernel] : *store) {
      if (!kernel.vendor.empty()) custom_.emplace(name, custom_parser(name, kernel));
    }
  }
  for (const Function& function : model.module().functions) {
    functions_.emplace(function.domain, function.name);
  }
}

Lowered Lowering::lower(const Node& node, std::span<const OpsetImport> opsets) const {
  if (is_translated(node)) return {.parser = mindspore_parser(node, model_), .is_inferred = true};
  const Parser* parser = node.op.find('/') == std::string_view::npos
                             ? find_parser(node.domain.empty() ? node.op : full_name(node))
                             : nullptr;
  const std::int64_t opset = opset_version(opsets, node.domain).value_or(0);
  static const Parser opaque{.kind = Parser::Kind::kOpaque};
  if (const CustomOp* custom = find_custom_op(model_.analysis().custom_ops, node,
                                              opset_version(opsets, node.domain).value_or(1)))
    return {.parser = &opaque, .custom = custom};
  const bool opset_counts = node.domain.empty() && opset >= kOldestOpset && opset <= kNewestOpset;
  if (parser == nullptr || (opset_counts && !parser->takes(opset))) {
    if (const auto custom = custom_.find(node.op); custom != custom_.end()) {
      return {.parser = &custom->second};
    }
    // Huawei's PyTorch adapter exports dozens of these, and every release adds more.
    if (node.op.starts_with("NPU")) return {.parser = &opaque};
    if (parser == nullptr) return {.refusal = no_parser(node)};
    return {.refusal =
                Finding{&kNoParserAtOpset,
                        &node,
                        {std::to_string(opset), std::to_string(parser->nearest_opset(opset))}}};
  }
  if (std::optional<Finding> found = find_refusal(node, model_))
    return {.refusal = std::move(found)};
  if (const std::string_view variant = variant_of(node, model_); !variant.empty()) {
    if (const Parser* special = find_parser(fmt::format("{}/{}", node.op, variant))) {
      parser = special;
    }
  }
  return {.parser = parser};
}

Finding Lowering::no_parser(const Node& node) const {
  const std::string name = printable(full_name(node));
  if (functions_.contains({node.domain, node.op})) return {&kLocalFunction, &node, {name}};
  std::string_view hint =
      "replace it with operators that ATC takes; for a custom operator, pass its sources with "
      "--ops, or install it and pass --cann";
  if (node.domain == "com.microsoft") {
    hint = "convert the model as exported, before ONNX Runtime's optimiser or quantiser";
  } else if (node.domain.empty()) {
    const auto* advice = std::ranges::find(kAdvice, node.op, &Advice::op);
    if (advice != kAdvice.end()) hint = advice->hint;
  }
  return {&kNoParser, &node, {name, std::string(hint)}};
}

}  // namespace shapewright::ascend
