#include "ascend/float16_range.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <unordered_map>

#include <fmt/format.h>

#include "ascend/custom_placement.h"
#include "ascend/weights.h"
#include "base/text.h"
#include "graph/source_op.h"
#include "io/largest_element.h"

namespace shapewright::ascend {
namespace {

// The smallest magnitude that rounds past 65504, and the largest that rounds to 0.
constexpr double kOverflows = 65520;
constexpr double kVanishes = 0x1p-25;
constexpr int kConstantsPerRelease = 64;

// Folded or on the host, these pass the values of their float inputs on.
constexpr auto kKeepValues = std::to_array<std::string_view>(
    {"Cast", "CastLike", "Concat", "Expand", "Flatten", "Gather", "Identity", "Neg", "Reshape",
     "Slice", "Squeeze", "Tile", "Transpose", "Trilu", "Unsqueeze", "Where"});
// A bound beyond float16 still lies beyond every other value.
constexpr auto kOnlyCompare = std::to_array<std::string_view>(
    {"Clip", "Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Max", "Min"});
// Where a tiny scalar guards a division, a root or a logarithm.
constexpr auto kTakeEpsilon = std::to_array<std::string_view>({"Add", "Clip", "Div", "Max"});

// Only a scalar counts as an epsilon, so a tensor of tiny elements has the peak 0.
double peak_of(std::int64_t count, double largest) {
  return std::isfinite(largest) && (count == 1 || std::abs(largest) > kVanishes) ? largest : 0;
}

bool is_lowered(const Site& site) {
  return site.choice.engine == Engine::kAiCore && site.choice.computes_in == DType::kFloat16;
}

bool is_wide_float(DType dtype) { return is_float(dtype) && dtype != DType::kFloat16; }

class RangeChecker {
 public:
  RangeChecker(const ModelView& model, const Target& target, const Sites& sites, Findings& findings,
               ConstantPeaks& known)
      : model_(model), target_(target), sites_(sites), findings_(findings), known_(known) {}

  void check(const Site& site) {
    const Node& node = *site.node;
    const Choice& choice = site.choice;
    const bool lowered = is_lowered(site);
    if (!site.live) return;
    if (node.op == "Constant") {
      read_literal(node);
    } else if (node.op == "ConstantOfShape") {
      const Attribute* fill = node.attribute("value");
      const double value = fill != nullptr && fill->tensor ? read(*fill->tensor, node) : 0;
      if (lowered) {
        report(site, value);
      } else {
        pass_on(node, value);
      }
    } else if (lowered) {
      for (const ValueId id : node.inputs) {
        if (is_lowered_operand(id)) report(site, peak_at(id, node));
      }
    } else if (choice.engine == Engine::kFolded || choice.engine == Engine::kHost) {
      follow(node);
    }
  }

 private:
  bool is_lowered_operand(ValueId id) const {
    if (id == kNoValue) return false;
    const DType dtype = model_.analysis().value(id).dtype;
    return dtype == DType::kFloat32 || dtype == DType::kBfloat16;
  }

  double read(const Constant& constant, const Node& reader) {
    if (!is_wide_float(constant.dtype)) return 0;
    const auto [entry, is_new] = known_.try_emplace(&constant);
    std::optional<double>& largest = entry->second;
    if (is_new) {
      if (known_.size() % kConstantsPerRelease == 0) model_.module().release_pages();
      largest = largest_element(model_.module(), constant);
    }
    // An absent weight file has a warning of its own.
    if (!largest && !constant.external) {
      findings_.add({.code = "unread-constant",
                     .severity = Severity::kWarning,
                     .node = std::string(reader.name),
                     .message = "the values of a constant cannot be read, so it is not known "
                                "whether float16 holds them",
                     .hint = "check a copy of the model with dense weights, in raw_data"});
    }
    return peak_of(constant.count, largest.value_or(0));
  }

  // A Constant node that holds plain numbers instead of a tensor.
  void read_literal(const Node& node) {
    if (const Attribute* one = node.attribute("value_float")) {
      pass_on(node, peak_of(1, one->real));
    } else if (const Attribute* list = node.attribute("value_floats")) {
      for (const float each : list->floats) pass_on(node, peak_of(std::ssize(list->floats), each));
    }
  }

  double peak_at(ValueId id, const Node& reader) {
    if (id == kNoValue) return 0;
    if (const auto known = peaks_.find(id); known != peaks_.end()) return known->second;
    const Constant* constant = model_.analysis().value(id).constant;
    return constant == nullptr ? 0 : peaks_[id] = read(*constant, reader);
  }

  void follow(const Node& node) {
    if (node.op == "Mul" && node.inputs.size() == 2) {
      follow_product(node);
    } else if (std::ranges::find(kKeepValues, node.op) != kKeepValues.end()) {
      for (const ValueId id : node.inputs) {
        pass_on(node, peak_at(id, node));
        if (node.op == "CastLike") break;
      }
    }
  }

  // Exporters write a fixed mask as `(1 - mask) * -1e9`, where the first factor is computed.
  void follow_product(const Node& node) {
    for (std::size_t i = 0; i < 2; ++i) {
      const auto dims = model_.fixed_dims(model_.input(node, i));
      if (!dims || std::ranges::count(*dims, 1) != std::ssize(*dims)) continue;
      const double scalar = peak_at(node.inputs[i], node);
      const double other = peak_at(node.inputs[1 - i], node);
      const bool is_computed = model_.input(node, 1 - i).constant == nullptr && other == 0;
      pass_on(node, is_computed && scalar <= -kOverflows ? scalar : scalar * other);
    }
  }

  void pass_on(const Node& node, double peak) {
    if (peak == 0 || !is_wide_float(model_.output(node, 0).dtype)) return;
    double& known = peaks_[node.outputs[0]];
    if (std::abs(peak) > std::abs(known)) known = node.op == "Neg" ? -peak : peak;
  }

  std::string advice(const Site& site) const {
    const Operands operands = operands_of(*site.node, model_, sites_);
    for (const PrecisionMode mode :
         {PrecisionMode::kAllowFp32ToFp16, PrecisionMode::kMustKeepOriginDtype}) {
      const Choice choice =
          site.custom != nullptr
              ? choose_custom(*site.custom, *site.node, model_, target_.soc, mode, false)
              : choose_engine(site.parser->candidates, operands, target_.stores, mode);
      if (choice.engine == Engine::kAiCore && choice.computes_in != DType::kFloat16) {
        return fmt::format(
            "--precision_mode={} keeps this node in {}; pass it here to add it to the atc command",
            to_string(mode), to_string(choice.computes_in));
      }
    }
    return "this node has only a float16 kernel on the AI Core: rescale the constant";
  }

  void report(const Site& site, double peak) {
    const Node& node = *site.node;
    const bool overflows = std::abs(peak) >= kOverflows;
    const bool vanishes = peak != 0 && std::abs(peak) <= kVanishes;
    if (!(overflows || vanishes) || site.choice.computes_in == model_.output(node, 0).dtype) return;
    if (overflows ? std::ranges::find(kOnlyCompare, node.op) != kOnlyCompare.end()
                  : std::ranges::find(kTakeEpsilon, node.op) == kTakeEpsilon.end()) {
      return;
    }
    const std::string hint = advice(site);
    findings_.add({.code = overflows ? "fp16-overflow" : "fp16-underflow",
                   .severity = overflows ? Severity::kWarning : Severity::kNote,
                   .node = std::string(node.name),
                   .message = fmt::format("{} runs {} in float16, where the constant {:g} {}",
                                          to_string(target_.mode), printable(source_op(node)), peak,
                                          overflows ? "is beyond the limit of 65504" : "becomes 0"),
                   .hint = hint},
                  hint);
  }

  const ModelView& model_;
  const Target& target_;
  const Sites& sites_;
  Findings& findings_;
  ConstantPeaks& known_;
  std::unordered_map<ValueId, double> peaks_;
};

}  // namespace

void check_float16_range(const ModelView& model, const Target& target, const Sites& sites,
                         Findings& findings, ConstantPeaks* known) {
  if (std::ranges::none_of(sites.nodes, is_lowered)) return;
  ConstantPeaks own;
  RangeChecker checker(model, target, sites, findings, known != nullptr ? *known : own);
  for (const Site& site : sites.nodes) checker.check(site);
  model.module().release_pages();
}

}  // namespace shapewright::ascend
