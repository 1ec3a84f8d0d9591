#include <algorithm>
#include <functional>
#include <map>
#include <random>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "deploy/gears/cuts.h"
#include "deploy/gears/search.h"
#include "shapewright/gears.h"

namespace shapewright::gears {
namespace {

using Cost = std::function<std::optional<std::int64_t>(std::span<const std::int64_t>)>;
/// The requests without a gear, then the cost of the others.
using Outcome = std::pair<std::int64_t, std::int64_t>;

std::optional<std::int64_t> product(std::span<const std::int64_t> sizes) {
  std::int64_t elements = 1;
  for (const std::int64_t size : sizes) elements *= size;
  return elements;
}

std::int64_t between(std::mt19937_64& random, std::int64_t low, std::int64_t high) {
  return low + static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(high - low + 1));
}

std::vector<Demand> random_demands(std::mt19937_64& random, std::size_t rank, std::int64_t most,
                                   int draws, const Cost& cost) {
  std::map<Sizes, std::int64_t> counts;
  for (int i = 0; i < draws; ++i) {
    Sizes sizes(rank);
    for (std::int64_t& size : sizes) size = between(random, 1, most);
    if (cost(sizes)) counts[sizes] += between(random, 1, i % 3 == 0 ? 100 : 5);
  }
  std::vector<Demand> demands;
  for (const auto& [sizes, count] : counts) demands.push_back({sizes, count});
  return demands;
}

Outcome outcome_of(const std::vector<Demand>& demands, const std::vector<Sizes>& gears,
                   const Cost& cost) {
  Outcome outcome;
  for (const Demand& demand : demands) {
    std::optional<std::int64_t> least;
    for (const Sizes& gear : gears) {
      if (!std::ranges::equal(gear, demand.sizes, std::greater_equal())) continue;
      least = std::min(cost(gear).value(), least.value_or(cost(gear).value()));
    }
    outcome.first += least ? 0 : demand.count;
    outcome.second += least.value_or(0) * demand.count;
  }
  return outcome;
}

// Over every way to put the demands into k groups, each in the gear that just holds it.
Outcome by_enumeration(const std::vector<Demand>& demands, std::size_t k, const Cost& cost) {
  const std::size_t subsets = std::size_t{1} << demands.size();
  std::vector<Outcome> alone(subsets);
  std::vector<Outcome> best(subsets);
  for (std::size_t subset = 1; subset < subsets; ++subset) {
    Sizes gear(demands[0].sizes.size());
    std::int64_t count = 0;
    for (std::size_t i = 0; i < demands.size(); ++i) {
      if ((subset >> i & 1) == 0) continue;
      count += demands[i].count;
      std::ranges::transform(gear, demands[i].sizes, gear.begin(), std::ranges::max);
    }
    best[subset] = {count, 0};
    alone[subset] = cost(gear) ? Outcome(0, *cost(gear) * count) : best[subset];
  }
  for (std::size_t round = 0; round < k; ++round) {
    for (std::size_t subset = subsets - 1; subset > 0; --subset) {
      for (std::size_t part = subset; part > 0; part = (part - 1) & subset) {
        const Outcome& rest = best[subset ^ part];
        best[subset] = std::min(best[subset],
                                {rest.first + alone[part].first, rest.second + alone[part].second});
      }
    }
  }
  return best.back();
}

Found run(const std::vector<Demand>& demands, const Cost& cost, const SearchOptions& options) {
  return search(demands, [&](std::span<std::int64_t> sizes) { return cost(sizes); }, options);
}

TEST(CheapestCuts, EqualTheQuadraticRecurrenceForEveryK) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 200; ++round) {
    // Flat stretches, and numbers whose products need more than 64 bits.
    const std::int64_t most = round % 2 == 0 ? 3 : std::int64_t{1} << 56;
    const auto items = static_cast<std::size_t>(between(random, 1, 40));
    Sizes costs;
    Sizes counts;
    while (costs.size() < items) {
      costs.push_back((costs.empty() ? 0 : costs.back()) + between(random, 0, most));
      counts.push_back(between(random, 1, most));
    }
    const auto run_cost = [&](std::size_t first, std::size_t last) {
      Total total = 0;
      for (std::size_t i = first; i <= last; ++i) total += Total{costs[last]} * counts[i];
      return total;
    };
    std::vector<Total> best(items);
    for (std::size_t j = 0; j < items; ++j) best[j] = run_cost(0, j);
    const auto cuts = cheapest_cuts(costs, counts, 12);
    ASSERT_EQ(cuts.size(), std::min<std::size_t>(items, 12));
    for (const std::vector<std::size_t>& cut : cuts) {
      Total total = 0;
      std::size_t first = 0;
      for (const std::size_t last : cut) total += run_cost(std::exchange(first, last + 1), last);
      ASSERT_EQ(first, items);
      ASSERT_TRUE(total == best.back()) << "round " << round << ", k " << cut.size();
      for (std::size_t j = items; j-- > 1;) {
        for (std::size_t i = 0; i < j; ++i)
          best[j] = std::min(best[j], best[i] + run_cost(i + 1, j));
      }
    }
  }
}

TEST(GearSearch, TakesALargerGearThatCostsLess) {
  const Cost cost = [](std::span<const std::int64_t> sizes) {
    return sizes[0] == 16 ? 5 : sizes[0];
  };
  const Found found = run({{{4}, 1}, {{9}, 50}, {{16}, 1}}, cost, {.count = 3});
  EXPECT_EQ(found.gears.at(3), (std::vector<Sizes>{{4}, {16}}));
}

TEST(GearSearch, FindsTheOptimumOfSmallInputsAndNeverBoundsAboveIt) {
  const Cost attention = [](std::span<const std::int64_t> s) { return s[0] * s[1] * (s[1] + 7); };
  std::mt19937_64 random(2);
  int proven = 0;
  constexpr int kRounds = 60;
  for (int round = 0; round < kRounds; ++round) {
    const Cost cost = round % 2 == 0 ? Cost(product) : attention;
    const std::vector<Demand> demands = random_demands(random, 2 + round % 3, 40, 9, cost);
    const auto k = static_cast<std::size_t>(between(random, 1, 5));
    const Found found = run(demands, cost, {.count = k});
    const Outcome best = by_enumeration(demands, k, cost);
    EXPECT_LE(found.gears.at(k).size(), k);
    EXPECT_EQ(outcome_of(demands, found.gears.at(k), cost), best) << "round " << round;
    EXPECT_LE(found.lower_bound.value(), static_cast<double>(best.second)) << "round " << round;
    proven += found.is_optimal ? 1 : 0;
  }
  EXPECT_GT(proven, kRounds / 2);
}

TEST(GearSearch, HoldsTheMostRequestsWhenNoGearHoldsThemAll) {
  const Cost limited = [](std::span<const std::int64_t> s) {
    return s[0] + s[1] <= 40 ? product(s) : std::nullopt;
  };
  std::mt19937_64 random(3);
  int short_of_gears = 0;
  for (int round = 0; round < 30; ++round) {
    const std::vector<Demand> demands = random_demands(random, 2, 36, 14, limited);
    if (demands.size() > 10) continue;
    const auto k = static_cast<std::size_t>(between(random, 1, 3));
    const Found found = run(demands, limited, {.count = k});
    const Outcome best = by_enumeration(demands, k, limited);
    EXPECT_EQ(outcome_of(demands, found.gears.at(k), limited), best) << "round " << round;
    if (best.first == 0) continue;
    ++short_of_gears;
    EXPECT_FALSE(found.lower_bound);
  }
  EXPECT_GT(short_of_gears, 3);
}

// Each cluster's corner holds most of its requests, so those corners are the optimum.
TEST(GearSearch, FindsPlantedGearsAmongThousandsOfShapes) {
  const std::vector<Sizes> planted = {{100, 900}, {300, 300}, {500, 700}, {900, 120}, {1000, 1000}};
  std::mt19937_64 random(4);
  std::map<Sizes, std::int64_t> counts;
  for (const Sizes& gear : planted) {
    counts[gear] = 100'000;
    for (int i = 0; i < 400; ++i) {
      ++counts[{gear[0] - between(random, 0, 60), gear[1] - between(random, 0, 60)}];
    }
  }
  std::vector<Demand> demands;
  for (const auto& [sizes, count] : counts) demands.push_back({sizes, count});
  const Found found = run(demands, product, {.count = 5, .curve = 7});
  EXPECT_EQ(found.gears.at(5), planted);
  const auto total = static_cast<double>(outcome_of(demands, planted, product).second);
  EXPECT_LE(found.lower_bound.value(), total);
  EXPECT_GT(found.lower_bound.value(), 0.99 * total);
  for (std::size_t k = 2; k <= 7; ++k) {
    EXPECT_LT(outcome_of(demands, found.gears.at(k), product),
              outcome_of(demands, found.gears.at(k - 1), product));
  }
}

TEST(ChooseGears, WorksOnRequestsInMemoryAndCanBeCancelled) {
  const std::vector<std::string> symbols = {"seq"};
  const Traffic traffic = make_traffic(symbols, Sizes{3, 4, 4, 30, 32});
  const GearResult result = choose_gears(traffic, {.k = 2});
  EXPECT_EQ(result.gears, (std::vector<Gear>{{4}, {32}}));
  EXPECT_EQ(result.score.total_padded, 76);

  EXPECT_THROW(choose_gears(traffic, {.on_progress = [](const Progress&) { throw Error("stop"); }}),
               Error);
  EXPECT_THROW(choose_gears(Traffic()), UsageError);
}

}  // namespace
}  // namespace shapewright::gears
