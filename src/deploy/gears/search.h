#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

// Choosing gears as pure arithmetic: it knows nothing of models, files or ATC.

namespace shapewright::gears {

using Sizes = std::vector<std::int64_t>;
/// Holds any cost times any count of requests.
__extension__ using Total = __int128;

/// Raises `sizes` to the cheapest allowed gear that holds them and gives its cost, which is not
/// negative. Empty if there is no such gear.
using Raise = std::function<std::optional<std::int64_t>(std::span<std::int64_t> sizes)>;

/// Requests of one shape.
struct Demand {
  Sizes sizes;
  std::int64_t count = 0;
};

struct SearchOptions {
  std::size_t count = 1;
  /// Also finds gears for other counts up to this one.
  std::size_t curve = 0;
  /// A quarter of the work and no lower bound, where the search is not exact.
  bool is_quick = false;
  /// What a call of `raise` takes, where a look at one demand is one step.
  std::size_t steps_per_raise = 16;
  /// Called every few milliseconds of a long search. It may throw.
  std::function<void()> on_tick;
};

struct Found {
  /// By the number of gears allowed. Each list is sorted and may be shorter than that.
  std::map<std::size_t, std::vector<Sizes>> gears;
  /// No `count` gears that hold every request cost less in total.
  std::optional<double> lower_bound;
  bool is_optimal = false;
};

/// The gears of the least total cost, when each request takes the cheapest that holds it. Exact if
/// the shapes differ along one axis only. `demands` are sorted and distinct, and `raise` finds a
/// gear for each. Where `count` gears cannot hold them all, holding more comes before costing less.
Found search(std::span<const Demand> demands, const Raise& raise, const SearchOptions& options);

bool holds(std::span<const std::int64_t> gear, std::span<const std::int64_t> sizes);

}  // namespace shapewright::gears
