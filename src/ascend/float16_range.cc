#include "ascend/float16_range.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <unordered_map>
#include <vector>

#include <fmt/format.h>

#include "analysis/value_ranges.h"
#include "ascend/custom_placement.h"
#include "ascend/weights.h"
#include "base/text.h"
#include "graph/source_op.h"
#include "io/largest_element.h"
#include "ops/nature.h"

namespace shapewright::ascend {
namespace {

// The smallest magnitude that rounds past 65504, and the largest that rounds to 0.
constexpr double kOverflows = 65520;
constexpr double kVanishes = 0x1p-25;
constexpr int kConstantsPerRelease = 64;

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
      : model_(model),
        target_(target),
        sites_(sites),
        findings_(findings),
        known_(known),
        ranges_(model.inference()) {}

  void check(const Site& site) {
    const Node& node = *site.node;
    const Choice& choice = site.choice;
    const bool lowered = is_lowered(site);
    if (!site.live) return;
    const Nature nature = nature_of(node);
    if (nature.has(trait::kLiteral)) {
      const double value = literal_peak(node);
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
      follow(node, nature);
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

  // A tensor is read where it is used.
  double literal_peak(const Node& node) {
    const Value& value = model_.output(node, 0);
    if (value.constant != nullptr || !is_wide_float(value.dtype)) return 0;
    const Bounds bounds = ranges_.of(node.outputs[0]);
    const std::int64_t count = bounds.is_point() ? 1 : 2;
    const double lowest = peak_of(count, bounds.lo);
    const double highest = peak_of(count, bounds.hi);
    return std::abs(lowest) > std::abs(highest) ? lowest : highest;
  }

  double peak_at(ValueId id, const Node& reader) {
    if (id == kNoValue) return 0;
    if (const auto known = peaks_.find(id); known != peaks_.end()) return known->second;
    const Constant* constant = model_.analysis().value(id).constant;
    return constant == nullptr ? 0 : peaks_[id] = read(*constant, reader);
  }

  // A range says what a tensor may hold, but a warning names a constant that it does hold. So the
  // largest one is carried along, through the nodes that are folded or on the host.
  void follow(const Node& node, const Nature& nature) {
    if (nature.has(trait::kScales)) return follow_product(node);
    if (!nature.has(trait::kMoves | trait::kConverts)) return;
    for (const ValueId id : node.inputs) {
      pass_on(node, peak_at(id, node));
      if (nature.has(trait::kOneDataInput)) break;
    }
  }

  // Exporters write a fixed mask as `(1 - mask) * -1e9`, where the first factor is computed.
  void follow_product(const Node& node) {
    if (!is_wide_float(model_.output(node, 0).dtype)) return;
    std::vector<Bounds> factors;
    bool is_mask = false;
    int tensors = 0;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const auto dims = model_.fixed_dims(model_.input(node, i));
      if (!dims || std::ranges::count(*dims, 1) != std::ssize(*dims)) ++tensors;
      const double peak = peak_at(node.inputs[i], node);
      const bool is_computed = peak == 0 && model_.input(node, i).constant == nullptr;
      is_mask = is_mask || is_computed;
      factors.push_back(Bounds::of(is_computed ? 1 : peak));
    }
    // The largest elements of two tensors need not meet.
    if (tensors > 1) return;
    const double product = ranges_.after(node, 0, factors).lo;
    if (!is_mask || (product <= -kOverflows && abs(ranges_.of(node.outputs[0])).hi >= kOverflows))
      pass_on(node, product);
  }

  void pass_on(const Node& node, double peak) {
    for (std::size_t o = 0; peak != 0 && o < node.outputs.size(); ++o) {
      if (!is_wide_float(model_.output(node, o).dtype)) continue;
      double& known = peaks_[node.outputs[o]];
      if (std::abs(peak) > std::abs(known)) known = peak;
    }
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
    const Nature nature = nature_of(node);
    if (overflows ? nature.has(trait::kCompares) : !nature.has(trait::kTakesEpsilon)) return;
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
  ValueRanges ranges_;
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
