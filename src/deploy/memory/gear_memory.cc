#include "deploy/memory/gear_memory.h"

#include <algorithm>
#include <utility>

namespace shapewright::memory {

void settle_gears(MemoryResult& result, deploy::Subject& subject, MemoryOptions options) {
  const std::vector<Dims> gears = std::exchange(options.gears, {});
  const bool has_gaps =
      std::ranges::count(result.diagnostics, "unknown-size", &Diagnostic::code) > 0;
  if (gears.empty() || subject.is_settled_by_formulas() || (!result.model && !has_gaps)) return;
  if (auto errors = subject.errors_beyond_formulas(gears); !errors.empty()) {
    result = {.diagnostics = std::move(errors)};
    return;
  }
  if (!has_gaps) return;
  MemoryResult largest;
  std::vector<GearMemory> all;
  for (const Dims& gear : gears) {
    MemoryResult own = MemoryPlan(subject.at(gear), options).estimate();
    if (!own.model || !own.model->unsized.empty()) return;
    all.push_back({own.model->dims, own.peak_live, own.arena, own.model->any_size_arena});
    if (own.arena >= largest.arena) largest = std::move(own);
  }
  if (!largest.model) return;
  largest.model->gears = std::move(all);
  largest.model->peak_formula.clear();
  largest.model->peak_candidates.clear();
  largest.diagnostics.push_back(
      {"no-formula", Severity::kNote, "",
       "the shapes are known in each gear, but no formula gives them at all sizes"});
  result = std::move(largest);
}

}  // namespace shapewright::memory
