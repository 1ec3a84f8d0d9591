#include "plan/memory/peak.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "symbolic/facts.h"

namespace shapewright::memory {

std::vector<LiveBytes> crests_of(const Timeline& timeline) {
  std::vector<Expr> added(timeline.steps.size());
  std::vector<Expr> dropped(timeline.steps.size());
  for (const Slot& slot : timeline.slots) {
    added[slot.lower] = added[slot.lower] + slot.size;
    dropped[slot.upper - 1] = dropped[slot.upper - 1] + slot.size;
  }
  std::vector<LiveBytes> crests;
  std::unordered_set<Expr, symbolic::ExprHash> seen;
  Expr live = 0;
  bool has_risen = false;
  for (std::size_t step = 0; step < added.size(); ++step) {
    live = live + added[step];
    has_risen = has_risen || added[step] != 0;
    if (dropped[step] == 0) continue;
    if (has_risen && seen.insert(live).second) crests.push_back({step, live});
    live = live - dropped[step];
    has_risen = false;
  }
  if (crests.empty()) crests.emplace_back();
  return crests;
}

std::vector<LiveBytes> undominated(const std::vector<LiveBytes>& crests,
                                   const InferResult& inference, const SizePicker& picker,
                                   const std::vector<Sizes>& samples) {
  std::vector<Expr> formulas;
  for (const LiveBytes& crest : crests) formulas.push_back(crest.bytes);
  const symbolic::Compiled program = picker.compile(formulas, inference);
  std::vector<std::int64_t> registers(program.code.size());
  std::vector<std::vector<std::int64_t>> values(crests.size());
  for (const Sizes& sizes : samples) {
    program::run(program.code, sizes, registers);
    for (std::size_t c = 0; c < crests.size(); ++c)
      values[c].push_back(registers[program.results[c]]);
  }
  std::vector<std::size_t> order(crests.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t c) -> auto& { return values[c]; });

  symbolic::Facts facts;
  for (const Constraint& constraint : inference.constraints) {
    if (constraint.kind != ConstraintKind::kRunTime) facts.learn(constraint.condition);
  }
  std::vector<std::size_t> kept;
  std::vector<LiveBytes> result;
  for (const std::size_t c : order) {
    if (std::ranges::any_of(kept, [&](std::size_t k) {
          return std::ranges::equal(values[k], values[c], std::greater_equal()) &&
                 facts.proves(ge(formulas[k], formulas[c]));
        }))
      continue;
    kept.push_back(c);
    result.push_back(crests[c]);
  }
  return result;
}

}  // namespace shapewright::memory
