#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "deploy/gears/geared_model.h"
#include "deploy/gears/latencies.h"
#include "deploy/gears/search.h"
#include "shapewright/gears.h"
#include "shapewright/memory.h"

namespace shapewright::gears {

/// Why a request has no gear.
enum class Obstacle : std::uint8_t {
  kIllegal,  // the model cannot run it, so a Session refuses it
  kModel,    // it can, but at no size that may be a gear
  kMaxSize,  // or, at the end of the legal sizes, --multiple-of
  kBudget,
  kLatencies,  // beyond the measured sizes
  kTooFew,     // some gear would hold it, but not one of these
};

/// What decides the gears that may be chosen, and their costs. All but `cost` may be left out.
struct SpaceParts {
  GearCost cost = GearCost::kElements;
  /// For each column.
  Sizes multiple_of;
  Sizes max_size;
  GearedModel* model = nullptr;
  std::optional<Latencies> latencies;
  /// With `budget`.
  std::optional<MemoryPlan> memory;
  std::int64_t budget = 0;
};

/// The gears that may be chosen. Costs are whole numbers, so that one dimension is solved exactly.
class Space {
 public:
  explicit Space(SpaceParts parts);

  /// Whether a request of these very sizes is legal. Padding does not make it so.
  bool takes(std::span<const std::int64_t> sizes) {
    return parts_.model == nullptr || parts_.model->takes(sizes);
  }
  /// Raises each size to the next that its column allows. False if there is none.
  bool round_up(std::span<std::int64_t> sizes) const { return round_up(sizes, Limits::kAll); }
  /// As the search's Raise.
  std::optional<std::int64_t> raise(std::span<std::int64_t> sizes);
  /// Of these very sizes. Empty if it is not known, or beyond 64 bits.
  std::optional<std::int64_t> cost(std::span<const std::int64_t> sizes);
  /// What a request would cost with no gears: at the least size at which the model runs.
  std::optional<std::int64_t> own_cost(Sizes sizes);
  Obstacle obstacle(const Sizes& sizes);
  std::optional<std::int64_t> arena(std::span<const std::int64_t> sizes);

  const std::optional<Latencies>& latencies() const { return parts_.latencies; }
  GearCost kind() const { return parts_.cost; }
  /// What one cost stands for, in the unit that users see.
  double unit() const { return parts_.latencies ? parts_.latencies->unit() : 1; }
  std::size_t steps_per_raise() const;
  /// False once raise() has had to look around for a legal gear, and so may have missed a cheaper.
  bool is_exact() const { return is_exact_; }

 private:
  enum class Limits : std::uint8_t { kModelOnly, kAll };

  std::optional<std::int64_t> next_size(std::size_t column, std::int64_t size, Limits limits) const;
  bool round_up(std::span<std::int64_t> sizes, Limits limits) const;
  bool make_legal(std::span<std::int64_t> sizes, Limits limits);
  bool look_around(std::span<std::int64_t> sizes, Limits limits);
  bool make_allowed(std::span<std::int64_t> sizes);
  void add_stop(Sizes sizes);
  void add_stop_below(const Sizes& row, std::size_t column);

  SpaceParts parts_;
  // The allowed gears at and beside the measured sizes, cheapest first. Between these, time is
  // linear, so no other gear can be cheaper than the least one that holds a request.
  std::vector<Latencies::Row> stops_;
  bool is_exact_ = true;
};

/// The product of the sizes. Empty beyond 64 bits.
std::optional<std::int64_t> elements_of(std::span<const std::int64_t> sizes);

}  // namespace shapewright::gears
