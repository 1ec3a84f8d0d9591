#include "deploy/memory/peak.h"

#include <algorithm>
#include <functional>
#include <unordered_set>
#include <utility>

#include "symbolic/facts.h"

namespace shapewright::memory {
namespace {

constexpr std::int64_t kMostComparisons = 50'000;
constexpr std::int64_t kMostProofs = 400;

struct Sampled {
  LiveBytes live;
  /// At each sample.
  std::vector<std::int64_t> values;
};

std::vector<Sampled> at_samples(const std::vector<LiveBytes>& crests, const InferResult& inference,
                                const SizePicker& picker, const std::vector<Sizes>& samples) {
  std::vector<Expr> formulas;
  std::vector<Sampled> sampled;
  for (const LiveBytes& crest : crests) {
    formulas.push_back(crest.bytes);
    sampled.push_back({crest});
  }
  const symbolic::Compiled program = picker.compile(formulas, inference);
  std::vector<std::int64_t> registers(program.code.size());
  for (const Sizes& sizes : samples) {
    program::run(program.code, sizes, registers);
    for (std::size_t c = 0; c < crests.size(); ++c)
      sampled[c].values.push_back(registers[program.results[c]]);
  }
  return sampled;
}

// Tests each against the earlier ones that are at least as large at every sample.
template <class Test>
void drop_dominated(std::vector<Sampled>& sampled, const Test& dominates) {
  std::vector<Sampled> kept;
  for (Sampled& crest : sampled) {
    const bool is_dominated = std::ranges::any_of(kept, [&](const Sampled& other) {
      return std::ranges::equal(other.values, crest.values, std::greater_equal()) &&
             dominates(other.live.bytes, crest.live.bytes);
    });
    if (!is_dominated) kept.push_back(std::move(crest));
  }
  sampled = std::move(kept);
}

}  // namespace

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
  std::vector<Sampled> sampled = at_samples(crests, inference, picker, samples);
  std::ranges::stable_sort(sampled, std::greater(), &Sampled::values);

  // Most fall to the same step of another layer, which has the same terms and a few more.
  std::int64_t comparisons = kMostComparisons;
  drop_dominated(sampled, [&](Expr larger, Expr smaller) {
    return --comparisons >= 0 && symbolic::declared_range(larger - smaller).lo >= 0;
  });

  symbolic::Facts facts;
  for (const Constraint& constraint : inference.constraints) {
    if (constraint.kind != ConstraintKind::kRunTime) facts.learn(constraint.expr);
  }
  std::int64_t proofs = kMostProofs;
  drop_dominated(sampled, [&](Expr larger, Expr smaller) {
    return --proofs >= 0 && facts.proves(ge(larger, smaller));
  });

  std::vector<LiveBytes> kept;
  for (const Sampled& crest : sampled) kept.push_back(crest.live);
  return kept;
}

}  // namespace shapewright::memory
