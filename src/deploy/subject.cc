#include "deploy/subject.h"

#include <utility>

#include <fmt/core.h>

#include "analysis/analysis.h"
#include "analysis/infer_at.h"
#include "base/dims_text.h"

namespace shapewright::deploy {

Subject::Subject(std::shared_ptr<const Module> module, const InferOptions& sizes,
                 MemoryOptions chip)
    : chip_(std::move(chip)),
      target_(ascend::load_target(
          {.soc = chip_.soc, .precision_mode = chip_.precision_mode, .cann = chip_.cann})),
      inference_(infer(std::move(module), sizes)),
      sizes_(sizes) {
  sizes_.on_rule = nullptr;
}

InferResult Subject::at(const Dims& gear) {
  // About 100 MB. Beyond that, inferring again is the lesser evil.
  constexpr std::size_t kMostValuesKept = 200'000;
  if (const auto known = at_gear_.find(gear); known != at_gear_.end()) return known->second;
  InferResult result = infer_at(inference_, sizes_, gear);
  if (at_gear_.size() * result.analysis->values.size() <= kMostValuesKept) at_gear_[gear] = result;
  return result;
}

bool Subject::is_settled_by_formulas() const {
  return inference_.analysis->custom_ops.empty() && inference_.legal_sizes_gap.empty();
}

std::vector<Diagnostic> Subject::errors_beyond_formulas(std::span<const Dims> gears) {
  std::vector<Diagnostic> errors;
  for (std::size_t g = 0; !is_settled_by_formulas() && errors.empty() && g < gears.size(); ++g) {
    for (Diagnostic& found : at(gears[g]).diagnostics) {
      if (found.severity != Severity::kError) continue;
      found.message = fmt::format("in the gear {}, {}", dims_text(gears[g]), found.message);
      errors.push_back(std::move(found));
    }
  }
  return errors;
}

}  // namespace shapewright::deploy
