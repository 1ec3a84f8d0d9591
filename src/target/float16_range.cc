#include "target/float16_range.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <unordered_map>

#include <fmt/format.h>

#include "base/text.h"

namespace shapewright::target {
namespace {

// The smallest magnitude that rounds past 65504, and the largest that rounds to 0.
constexpr double kOverflows = 65520;
constexpr double kVanishes = 0x1p-25;
// A larger operand of a convolution or MatMul is a weight, which we leave unread.
constexpr std::int64_t kMostWeightElements = 4096;
constexpr int kConstantsPerRelease = 64;

// Once folded, these pass the values of their float inputs on.
constexpr auto kKeepValues = std::to_array<std::string_view>(
    {"Cast", "CastLike", "Concat", "Expand", "Flatten", "Identity", "Neg", "Reshape", "Squeeze",
     "Tile", "Transpose", "Trilu", "Unsqueeze", "Where"});
// A bound beyond float16 still lies beyond every other value.
constexpr auto kOnlyCompare = std::to_array<std::string_view>(
    {"Clip", "Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Max", "Min"});
// Where a tiny scalar guards a division, a root or a logarithm.
constexpr auto kTakeEpsilon = std::to_array<std::string_view>({"Add", "Clip", "Div", "Max"});

// The element furthest beyond float16, or a scalar that vanishes in it; 0 if there is neither.
double misfit_of(const Constant& constant) {
  if (!constant.data || !is_float(constant.dtype) || constant.dtype == DType::kFloat16) return 0;
  double largest = 0;
  for (std::int64_t i = 0; i < constant.count; ++i) {
    const double element = constant.real_at(i);
    if (std::isfinite(element) && std::abs(element) > std::abs(largest)) largest = element;
  }
  const bool vanishes = constant.count == 1 && std::abs(largest) <= kVanishes;
  return std::abs(largest) >= kOverflows || vanishes ? largest : 0;
}

class Checker {
 public:
  Checker(const ModelView& model, const Target& target, const Sites& sites, Findings& findings)
      : model_(model), target_(target), sites_(sites), findings_(findings) {}

  void check(const Site& site) {
    const Node& node = *site.node;
    const Choice& choice = site.choice;
    const bool lowered = choice.engine == Engine::kAiCore && choice.computes_in == DType::kFloat16;
    if (!site.live) return;
    if (node.op == "ConstantOfShape") {
      const Attribute* fill = node.attribute("value");
      const double misfit = fill != nullptr && fill->tensor ? read(*fill->tensor) : 0;
      if (lowered) {
        report(site, misfit);
      } else {
        pass_on(node, misfit);
      }
    } else if (lowered) {
      for (const ValueId id : node.inputs) {
        if (is_lowered_operand(id, *choice.kernel)) report(site, misfit(id));
      }
    } else if (choice.engine == Engine::kFolded &&
               std::ranges::find(kKeepValues, node.op) != kKeepValues.end()) {
      for (const ValueId id : node.inputs) {
        if (id != kNoValue) pass_on(node, misfit(id));
        if (node.op == "CastLike") break;
      }
    }
  }

 private:
  bool is_lowered_operand(ValueId id, const Kernel& kernel) const {
    if (id == kNoValue) return false;
    const Value& value = model_.analysis().value(id);
    const bool is_weight =
        kernel.heavy && value.constant != nullptr && value.constant->count > kMostWeightElements;
    return !is_weight && (value.dtype == DType::kFloat32 || value.dtype == DType::kBfloat16);
  }

  double read(const Constant& constant) {
    if (!constant.data || !is_float(constant.dtype)) return 0;
    if (++constants_read_ % kConstantsPerRelease == 0) model_.module().release_pages();
    return misfit_of(constant);
  }

  double misfit(ValueId id) {
    if (const auto known = misfits_.find(id); known != misfits_.end()) return known->second;
    const Constant* constant = model_.analysis().value(id).constant;
    return constant == nullptr ? 0 : misfits_[id] = read(*constant);
  }

  void pass_on(const Node& node, double misfit) {
    if (misfit == 0 || node.outputs.empty() || !is_float(model_.output(node, 0).dtype) ||
        model_.output(node, 0).dtype == DType::kFloat16) {
      return;
    }
    double& known = misfits_[node.outputs[0]];
    if (std::abs(misfit) > std::abs(known)) known = node.op == "Neg" ? -misfit : misfit;
  }

  std::string advice(const Site& site) const {
    const Operands operands = operands_of(*site.node, model_, sites_);
    for (const PrecisionMode mode :
         {PrecisionMode::kAllowFp32ToFp16, PrecisionMode::kMustKeepOriginDtype}) {
      const Choice choice = choose_engine(site.parser->candidates, operands, target_.stores, mode);
      if (choice.engine == Engine::kAiCore && choice.computes_in != DType::kFloat16) {
        return fmt::format(
            "ATC's --precision_mode={} keeps this node in {}; check that with "
            "--precision-mode",
            to_string(mode), to_string(choice.computes_in));
      }
    }
    return "this node has only a float16 kernel on the AI Core: rescale the constant";
  }

  void report(const Site& site, double misfit) {
    const Node& node = *site.node;
    if (misfit == 0 || site.choice.computes_in == model_.output(node, 0).dtype) return;
    const bool overflows = std::abs(misfit) > 1;
    if (overflows ? std::ranges::find(kOnlyCompare, node.op) != kOnlyCompare.end()
                  : std::ranges::find(kTakeEpsilon, node.op) == kTakeEpsilon.end()) {
      return;
    }
    const std::string hint = advice(site);
    findings_.add({.code = overflows ? "fp16-overflow" : "fp16-underflow",
                   .severity = overflows ? Severity::kWarning : Severity::kNote,
                   .node = std::string(node.name),
                   .message = fmt::format("{} runs {} in float16, where the constant {:g} {}",
                                          to_string(target_.mode), printable(node.op), misfit,
                                          overflows ? "is beyond the limit of 65504" : "becomes 0"),
                   .hint = hint},
                  hint);
  }

  const ModelView& model_;
  const Target& target_;
  const Sites& sites_;
  Findings& findings_;
  std::unordered_map<ValueId, double> misfits_;
  std::int64_t constants_read_ = 0;
};

}  // namespace

void check_float16_range(const ModelView& model, const Target& target, const Sites& sites,
                         Findings& findings) {
  Checker checker(model, target, sites, findings);
  for (const Site& site : sites.nodes) checker.check(site);
  model.module().release_pages();
}

}  // namespace shapewright::target
