#include "deploy/gears/baselines.h"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

namespace shapewright::gears {
namespace {

/// For each column, its sizes from the largest down.
using Grid = std::vector<Sizes>;

std::vector<Gear> gears_on(const Grid& grid, Space& space) {
  std::vector<Gear> points(1);
  for (const Sizes& sizes : grid) {
    std::vector<Gear> longer;
    for (const Gear& point : points) {
      for (const std::int64_t size : sizes) longer.emplace_back(point).push_back(size);
    }
    points = std::move(longer);
  }
  std::set<Gear> gears;
  for (Gear& point : points) {
    if (space.raise(point)) gears.insert(std::move(point));
  }
  return {gears.begin(), gears.end()};
}

std::optional<GearTrial> powers_of_two(const Workload& workload, Space& space, Grid grid,
                                       const Sizes& least, std::int64_t k) {
  const auto trial_of = [&](const Grid& sizes) {
    return try_gears(workload, "powers_of_two", k, gears_on(sizes, space));
  };
  const auto badness = [](const std::optional<GearTrial>& trial) {
    return std::tuple(!trial, trial ? trial->score.unserved : 0,
                      trial ? trial->score.padded_cost : 0);
  };
  std::optional<GearTrial> trial = trial_of(grid);
  for (std::int64_t points = 1;;) {
    std::optional<Grid> best;
    std::int64_t best_points = 0;
    for (std::size_t column = 0; column < grid.size(); ++column) {
      const std::int64_t more = points + points / std::ssize(grid[column]);
      const auto power = static_cast<std::int64_t>(
          std::bit_floor(static_cast<std::uint64_t>(grid[column].back() - 1)));
      if (more > k || power < least[column]) continue;
      Grid finer = grid;
      finer[column].push_back(power);
      std::optional<GearTrial> other = trial_of(finer);
      if (best && badness(other) >= badness(trial)) continue;
      best = std::move(finer);
      best_points = more;
      trial = std::move(other);
    }
    if (!best) return trial;
    grid = std::move(*best);
    points = best_points;
  }
}

}  // namespace

std::vector<GearTrial> usual_choices(const Workload& workload, Space& space, std::int64_t k) {
  if (workload.demands().empty()) return {};
  Sizes least = workload.demands()[0].sizes;
  Grid grid;
  for (const std::int64_t size : least) grid.push_back({size});
  for (const Demand& demand : workload.demands()) {
    for (std::size_t column = 0; column < grid.size(); ++column) {
      least[column] = std::min(least[column], demand.sizes[column]);
      grid[column][0] = std::max(grid[column][0], demand.sizes[column]);
    }
  }
  std::vector<GearTrial> trials;
  for (std::optional<GearTrial> trial :
       {try_gears(workload, "pad_to_max", 1, gears_on(grid, space)),
        powers_of_two(workload, space, grid, least, k)}) {
    if (trial && !trial->gears.empty()) trials.push_back(std::move(*trial));
  }
  return trials;
}

}  // namespace shapewright::gears
