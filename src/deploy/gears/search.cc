#include "deploy/gears/search.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "deploy/gears/bound.h"
#include "deploy/gears/cuts.h"
#include "deploy/gears/local_search.h"
#include "shapewright/error.h"

namespace shapewright::gears {
namespace {

// A step is about one look at one client. The whole search takes some multiples of this.
constexpr std::size_t kEffort = 100'000'000;
// Beyond this many clients, the broad search runs on groups of them.
constexpr std::size_t kMostClients = 1500;

void sort_distinct(std::vector<Sizes>& gears) {
  std::ranges::sort(gears);
  gears.erase(std::ranges::unique(gears).begin(), gears.end());
}

std::vector<std::size_t> varying_axes(std::span<const Demand> demands) {
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < demands[0].sizes.size(); ++axis) {
    const auto differs = [&](const Demand& d) { return d.sizes[axis] != demands[0].sizes[axis]; };
    if (std::ranges::any_of(demands, differs)) axes.push_back(axis);
  }
  return axes;
}

Found search_line(std::span<const Demand> demands, const Raise& raise,
                  const SearchOptions& options) {
  const std::size_t items = demands.size();
  Sizes costs(items);
  Sizes counts(items);
  // Whose gear each demand would take: its own, unless a larger one's is cheaper.
  std::vector<std::size_t> source(items);
  for (std::size_t i = items; i-- > 0;) {
    Sizes gear = demands[i].sizes;
    const std::int64_t own = raise(gear).value();
    const bool borrows = i + 1 < items && costs[i + 1] < own;
    costs[i] = borrows ? costs[i + 1] : own;
    source[i] = borrows ? source[i + 1] : i;
    counts[i] = demands[i].count;
  }
  const std::size_t most = std::max(options.count, options.curve);
  const std::vector<std::vector<std::size_t>> cuts = cheapest_cuts(costs, counts, most);
  Found found{.is_optimal = true};
  for (std::size_t k = 1; k <= most; ++k) {
    if (k != options.count && k > std::min(options.curve, items)) continue;
    std::vector<Sizes>& gears = found.gears[k];
    for (const std::size_t last : cuts[std::min(k, items) - 1]) {
      raise(gears.emplace_back(demands[source[last]].sizes));
    }
    sort_distinct(gears);
  }
  return found;
}

class LatticeSearch {
 public:
  LatticeSearch(Lattice& lattice, const SearchOptions& options)
      : lattice_(lattice),
        options_(options),
        effort_(options.is_quick ? kEffort / 4 : kEffort),
        all_(lattice, {lattice.clients().begin(), lattice.clients().end()}),
        grouped_(lattice, coarsen(lattice, kMostClients)) {}

  Found run() {
    const std::size_t most = std::max(options_.count, options_.curve);
    std::vector<std::size_t> counts;
    for (std::size_t k = 1; k <= most; ++k) {
      if (k == options_.count || (k <= options_.curve && is_on_curve(k))) counts.push_back(k);
    }
    GearSet rough(lattice_, grouped_);
    GearSet best(lattice_, all_);
    for (const std::size_t count : counts) {
      while (rough.size() < count && rough.add_best(effort_ / most)) {
        rough.settle(lattice_.spent() + effort_ / most);
      }
      const bool is_asked = count == options_.count;
      improve(lattice_, grouped_, rough, is_asked ? 2 * effort_ : effort_ / counts.size());
      GearSet fine(lattice_, all_, rough.corners());
      fine.shrink();
      if (fine.total() < best.total() || best.size() == 0) best = std::move(fine);
      if (is_asked) {
        refine(best);
        prove(best);
      }
      found_.gears[count] = gears_of(best);
      if (count >= options_.count && best.total() <= all_.least_total) break;
    }
    return std::move(found_);
  }

 private:
  static bool is_on_curve(std::size_t k) {
    return k <= 16 || (k <= 32 && k % 4 == 0) || k % 16 == 0 || k == 100;
  }

  void refine(GearSet& gears) {
    while (gears.size() < options_.count && gears.add_best(effort_ / options_.count)) {
    }
    if (all_.clients.size() > grouped_.clients.size()) improve(lattice_, all_, gears, 2 * effort_);
    polish(lattice_, gears, effort_);
    gears.shrink();
  }

  void prove(const GearSet& gears) {
    if (options_.is_quick || !gears.serves_all()) return;
    const double total = gears.total();
    found_.lower_bound =
        options_.count == 1 ? total : lower_bound(lattice_, options_.count, total, 2 * effort_);
    found_.is_optimal = found_.lower_bound >= total;
  }

  std::vector<Sizes> gears_of(const GearSet& set) const {
    std::vector<bool> is_used(set.size() + 1);
    for (std::size_t i = 0; i < all_.clients.size(); ++i) is_used[set.gear_of(i)] = true;
    std::vector<Sizes> gears;
    for (std::size_t gear = 1; gear <= set.size(); ++gear) {
      if (is_used[gear]) gears.push_back(lattice_.gear_at(set.corner(gear)));
    }
    sort_distinct(gears);
    return gears;
  }

  Lattice& lattice_;
  SearchOptions options_;
  std::size_t effort_;
  Crowd all_;
  Crowd grouped_;
  Found found_;
};

}  // namespace

bool holds(std::span<const std::int64_t> gear, std::span<const std::int64_t> sizes) {
  return std::ranges::equal(gear, sizes, std::greater_equal());
}

Found search(std::span<const Demand> demands, const Raise& raise, const SearchOptions& options) {
  if (demands.empty()) return {.gears = {{options.count, {}}}};
  std::vector<std::size_t> axes = varying_axes(demands);
  if (axes.size() <= 1) return search_line(demands, raise, options);
  if (axes.size() > kMostAxes) {
    throw UsageError(
        fmt::format("{} sizes vary, and gears can follow at most {}", axes.size(), kMostAxes));
  }
  Lattice lattice(demands, std::move(axes), raise, options);
  return LatticeSearch(lattice, options).run();
}

}  // namespace shapewright::gears
