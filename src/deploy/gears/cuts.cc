#include "deploy/gears/cuts.h"

#include <algorithm>
#include <numeric>

#include "deploy/gears/search.h"

// With before[i] requests in the first i items, the best cut of j items into k runs is
//
//   best[k][j] = min over i < j of best[k - 1][i] + cost[j - 1] * (before[j] - before[i]).
//
// Each i is a line in the cost. Slopes fall with i and costs rise with j, so one pass over the
// lines' lower envelope fills a layer.

namespace shapewright::gears {
namespace {

/// Where the last run starts, for each length of the row. It never moves back, so steps in unary
/// take two bits an item where indices would take most of the memory.
class Starts {
 public:
  void append(std::size_t start) {
    for (; last_ < start; ++last_) steps_.push_back(true);
    steps_.push_back(false);
  }

  std::vector<std::size_t> unpack() const {
    std::vector<std::size_t> starts;
    std::size_t start = 0;
    for (const bool step : steps_) {
      if (step) {
        ++start;
      } else {
        starts.push_back(start);
      }
    }
    return starts;
  }

 private:
  std::vector<bool> steps_;
  std::size_t last_ = 0;
};

struct Line {
  std::size_t start = 0;
  /// The least cost at which it is as good as the line before it.
  Total from = 0;
};

// Fills next[j] for j >= runs from the layer with one run fewer.
Starts add_run(std::span<const std::int64_t> costs, std::span<const std::int64_t> before,
               std::size_t runs, std::span<const Total> best, std::span<Total> next) {
  // Dividing keeps this exact where the usual cross product would need 190 bits.
  const auto overtakes_at = [&](std::size_t later, std::size_t earlier) {
    const std::int64_t between = before[later] - before[earlier];
    return (best[later] - best[earlier] + between - 1) / between;
  };
  Starts starts;
  std::vector<Line> envelope;
  std::size_t front = 0;
  for (std::size_t j = runs; j < before.size(); ++j) {
    Line line{.start = j - 1};
    while (envelope.size() > front) {
      line.from = overtakes_at(line.start, envelope.back().start);
      if (envelope.size() == front + 1 || line.from > envelope.back().from) break;
      envelope.pop_back();
    }
    envelope.push_back(line);
    while (front + 1 < envelope.size() && envelope[front + 1].from <= costs[j - 1]) ++front;
    const std::size_t start = envelope[front].start;
    next[j] = best[start] + Total{costs[j - 1]} * (before[j] - before[start]);
    starts.append(start);
  }
  return starts;
}

}  // namespace

std::vector<std::vector<std::size_t>> cheapest_cuts(std::span<const std::int64_t> costs,
                                                    std::span<const std::int64_t> counts,
                                                    std::size_t most) {
  const std::size_t items = costs.size();
  most = std::min(most, items);
  std::vector<std::int64_t> before(items + 1);
  std::partial_sum(counts.begin(), counts.end(), before.begin() + 1);

  std::vector<Total> best(items + 1);
  std::vector<Total> next(items + 1);
  for (std::size_t j = 1; j <= items; ++j) best[j] = Total{costs[j - 1]} * before[j];
  std::vector<Starts> layers(most + 1);
  for (std::size_t runs = 2; runs <= most; ++runs) {
    layers[runs] = add_run(costs, before, runs, best, next);
    best.swap(next);
  }

  // All the cuts walk back together, so that each layer is unpacked once.
  std::vector<std::vector<std::size_t>> cuts(most, {items - 1});
  for (std::size_t runs = most; runs >= 2; --runs) {
    const std::vector<std::size_t> starts = layers[runs].unpack();
    for (std::size_t k = runs; k <= most; ++k) {
      std::vector<std::size_t>& cut = cuts[k - 1];
      cut.push_back(starts[cut.back() + 1 - runs] - 1);
    }
  }
  for (std::vector<std::size_t>& cut : cuts) std::ranges::reverse(cut);
  return cuts;
}

}  // namespace shapewright::gears
