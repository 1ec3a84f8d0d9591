// A stacking's height is its longest chain of blocks, each on the next. The search takes out blocks
// that lie on the longest chains, and puts each back where the longest chain through it is
// shortest, at all the samples at once.

#include "deploy/memory/stacking_search.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <queue>
#include <random>
#include <ranges>
#include <tuple>
#include <utility>

#include "base/interrupt.h"
#include "deploy/memory/arena.h"

namespace shapewright::memory {
namespace {

constexpr std::size_t kLanes = 32;
// Sizes are in this fraction of their sample's peak, so that a chain fits in 32 bits.
constexpr std::int32_t kPeak = 1 << 16;
constexpr std::size_t kMostBlocks = 30'000;
constexpr std::int64_t kMostPairs = 2'000'000;
// A step is a visit to a pair of blocks.
constexpr std::int64_t kSteps = 20'000'000;
constexpr int kMostIdleRounds = 400;
constexpr std::int64_t kStepsPerSeed = 5'000'000;

/// A number for each sample.
using Lanes = std::array<std::int32_t, kLanes>;
using Order = std::vector<std::size_t>;

Lanes operator+(Lanes a, const Lanes& b) {
  for (std::size_t l = 0; l < kLanes; ++l) a[l] += b[l];
  return a;
}

Lanes larger(Lanes a, const Lanes& b) {
  for (std::size_t l = 0; l < kLanes; ++l) a[l] = std::max(a[l], b[l]);
  return a;
}

std::int64_t total(const Lanes& lanes) {
  return std::accumulate(lanes.begin(), lanes.end(), std::int64_t{0});
}

// Grows faster than the excess, so that no sample is given up for the others.
double penalty(const Lanes& heights, const Lanes& peaks) {
  double sum = 0;
  for (std::size_t l = 0; l < kLanes; ++l) {
    const double excess = std::max(heights[l] - peaks[l], 0) / double{kPeak};
    sum += excess * (1 + 16 * excess);
  }
  return sum;
}

/// Some of the blocks, stacked, with the longest chain below and above each.
class Chains {
 public:
  Chains(std::vector<Lanes> sizes, const Lanes& peaks, std::vector<Order> neighbours)
      : sizes_(std::move(sizes)), peaks_(peaks), neighbours_(std::move(neighbours)) {}

  /// Starts again with only these blocks, from the bottom up.
  void stack(const Order& order) {
    for (Side& side : sides_) {
      side.length.assign(sizes_.size(), Lanes());
      side.beyond.resize(sizes_.size());
      for (Order& beyond : side.beyond) beyond.clear();
    }
    is_in_.assign(sizes_.size(), false);
    for (const std::size_t b : order) {
      for (const std::size_t other : neighbours_[b]) {
        if (is_in_[other]) link(other, b);
      }
      is_in_[b] = true;
      steps_ += std::ssize(neighbours_[b]) + 4;
    }
    for (const std::size_t b : order) reach(sides_[kBelow], b, [](std::size_t) {});
    for (const std::size_t b : std::views::reverse(order))
      reach(sides_[kAbove], b, [](std::size_t) {});
  }

  void insert(std::size_t block) {
    Order near;
    for (const std::size_t other : neighbours_[block]) {
      if (is_in_[other]) near.push_back(other);
    }
    sort_upwards(near);
    // under[k] and over[k] are the longest chains on either side, if the block goes before near[k].
    std::vector<Lanes> under(near.size() + 1);
    std::vector<Lanes> over(near.size() + 1);
    for (std::size_t k = 0, j = near.size(); j-- > 0; ++k) {
      under[k + 1] = larger(under[k], sides_[kBelow].length[near[k]] + sizes_[near[k]]);
      over[j] = larger(over[j + 1], sides_[kAbove].length[near[j]] + sizes_[near[j]]);
    }
    std::size_t best = 0;
    std::pair<double, std::int64_t> least{INFINITY, 0};
    for (std::size_t k = 0; k <= near.size(); ++k) {
      const Lanes chain = under[k] + sizes_[block] + over[k];
      const std::pair cost{penalty(chain, peaks_), total(chain)};
      if (cost < least) std::tie(least, best) = std::pair{cost, k};
    }
    for (std::size_t k = 0; k < near.size(); ++k)
      k < best ? link(near[k], block) : link(block, near[k]);
    is_in_[block] = true;
    sides_[kBelow].length[block] = under[best];
    sides_[kAbove].length[block] = over[best];
    for (Side& side : sides_) spread(side, block);
    steps_ += 8 * std::ssize(neighbours_[block]);
  }

  /// The longest chain through a block.
  Lanes through(std::size_t b) const {
    return sides_[kBelow].length[b] + sizes_[b] + sides_[kAbove].length[b];
  }

  Lanes heights() const {
    Lanes heights{};
    for (std::size_t b = 0; b < sizes_.size(); ++b) heights = larger(heights, through(b));
    return heights;
  }

  /// Every size is at least 1, so a block has a longer chain below it than those that it lies on.
  void sort_upwards(Order& blocks) const {
    std::vector<std::pair<std::int64_t, std::size_t>> keyed;
    for (const std::size_t b : blocks) keyed.emplace_back(total(sides_[kBelow].length[b]), b);
    std::ranges::sort(keyed);
    std::ranges::transform(keyed, blocks.begin(), [](const auto& entry) { return entry.second; });
  }

  const Lanes& peaks() const { return peaks_; }
  const Lanes& size(std::size_t b) const { return sizes_[b]; }
  std::int64_t steps() const { return steps_; }

 private:
  enum Direction : std::uint8_t { kBelow, kAbove };
  struct Side {
    /// By block: the longest chain on this side of it, and its neighbours on the other side.
    std::vector<Lanes> length;
    std::vector<Order> beyond;
  };

  void link(std::size_t lower, std::size_t upper) {
    sides_[kBelow].beyond[lower].push_back(upper);
    sides_[kAbove].beyond[upper].push_back(lower);
  }

  // Lengthens the chains of the block's neighbours, and says which ones grew.
  template <class OnGrowth>
  void reach(Side& side, std::size_t block, const OnGrowth& on_growth) {
    const Lanes end = side.length[block] + sizes_[block];
    for (const std::size_t other : side.beyond[block]) {
      const Lanes grown = larger(side.length[other], end);
      if (grown == side.length[other]) continue;
      on_growth(other);
      side.length[other] = grown;
    }
    steps_ += std::ssize(side.beyond[block]);
  }

  // In the order of the old lengths, so that each block is handled once.
  void spread(Side& side, std::size_t from) {
    check_interrupt();
    using Entry = std::pair<std::int64_t, std::size_t>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
    is_queued_.resize(sizes_.size());
    for (queue.emplace(0, from); !queue.empty(); steps_ += 8) {
      const std::size_t block = queue.top().second;
      queue.pop();
      is_queued_[block] = false;
      reach(side, block, [&](std::size_t other) {
        if (!is_queued_[other]) queue.emplace(total(side.length[other]), other);
        is_queued_[other] = true;
      });
    }
  }

  std::vector<Lanes> sizes_;
  Lanes peaks_;
  std::vector<Order> neighbours_;
  std::array<Side, 2> sides_;
  std::vector<bool> is_in_;
  std::vector<bool> is_queued_;
  std::int64_t steps_ = 0;
};

// The order of a layout that is packed for these sizes alone.
Order packed_order(std::span<const Block> blocks, std::int64_t steps) {
  const Offsets offsets = pack(blocks, {.steps = steps}).offsets;
  Order order(blocks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t b) { return offsets[b]; });
  return order;
}

std::int64_t peak_of(std::span<const Block> blocks) {
  return std::max<std::int64_t>(std::ranges::max(Sections(blocks).live), 1);
}

// With sizes as shares of the peak.
std::vector<Block> scaled(std::vector<Block> blocks) {
  const double scale = kPeak / static_cast<double>(peak_of(blocks));
  for (Block& block : blocks)
    block.size = std::max<std::int64_t>(std::llround(static_cast<double>(block.size) * scale), 1);
  return blocks;
}

class StackingSearch {
 public:
  explicit StackingSearch(Chains chains) : chains_(std::move(chains)) {}

  /// Takes an order of all blocks, unless the one so far is better.
  void offer(const Order& order) {
    chains_.stack(order);
    keep_unless_worse(order);
  }

  bool is_perfect() const { return penalty_ < 0.01; }

  Order improve() && {
    for (int idle = 0; !is_perfect() && idle < kMostIdleRounds && chains_.steps() < kSteps;
         ++idle) {
      const double before = penalty_;
      restack();
      if (penalty_ < before) idle = 0;
    }
    return std::move(order_);
  }

 private:
  double uniform() { return static_cast<double>(random_()) * 0x1p-32; }

  void keep_unless_worse(Order order) {
    const Lanes heights = chains_.heights();
    const double now = penalty(heights, chains_.peaks());
    if (now > penalty_) return;
    penalty_ = now;
    chains_.sort_upwards(order);
    order_ = std::move(order);
    is_critical_.resize(order_.size());
    for (const std::size_t b : order_) {
      const Lanes through = chains_.through(b);
      is_critical_[b] = 0;
      for (std::size_t l = 0; l < kLanes; ++l) {
        if (2 * (through[l] - chains_.peaks()[l]) > heights[l] - chains_.peaks()[l])
          is_critical_[b] |= 1U << l;
      }
    }
  }

  // Takes out some of the blocks that are on a long chain at one sample, and a few others.
  void restack() {
    const std::uint32_t lane = 1U << random_() % kLanes;
    const double critical_share = uniform();
    const double other_share = critical_share * uniform() * uniform();
    const double noise = 3 * uniform();
    Order kept;
    std::vector<std::pair<double, std::size_t>> taken;
    for (const std::size_t b : order_) {
      if (uniform() >= ((is_critical_[b] & lane) != 0 ? critical_share : other_share)) {
        kept.push_back(b);
      } else {
        taken.emplace_back(std::ranges::max(chains_.size(b)) * (1 + noise * uniform()), b);
      }
    }
    std::ranges::sort(taken, std::greater());
    chains_.stack(kept);
    for (const auto& [weight, b] : taken) {
      if (chains_.steps() > 2 * kSteps) return;
      chains_.insert(b);
    }
    keep_unless_worse(order_);
  }

  Chains chains_;
  Order order_;
  double penalty_ = INFINITY;
  // By block, a bit for each sample.
  std::vector<std::uint32_t> is_critical_;
  std::mt19937 random_;
};

// Of blocks that are ordered by `lower`. Empty if there are too many pairs.
std::vector<Order> neighbours_of(std::span<const Block> blocks) {
  std::vector<Order> neighbours(blocks.size());
  std::int64_t pairs = 0;
  for (std::size_t a = 0; a < blocks.size(); ++a) {
    for (std::size_t b = a + 1; b < blocks.size() && blocks[b].lower < blocks[a].upper; ++b) {
      if (++pairs > kMostPairs) return {};
      neighbours[a].push_back(b);
      neighbours[b].push_back(a);
    }
  }
  return neighbours;
}

Order search_order(std::span<const std::vector<Block>> samples) {
  const std::vector<Block>& first = samples[0];
  std::vector<Order> neighbours;
  if (samples.size() > 1 && first.size() <= kMostBlocks) neighbours = neighbours_of(first);
  if (neighbours.empty()) return packed_order(first, kStepsPerSeed);

  std::vector<Lanes> sizes(first.size());
  Lanes peaks{};
  for (std::size_t l = 0; l < kLanes; ++l) {
    const std::vector<Block> blocks = scaled(samples[l % samples.size()]);
    peaks[l] = static_cast<std::int32_t>(peak_of(blocks));
    for (std::size_t b = 0; b < blocks.size(); ++b)
      sizes[b][l] = static_cast<std::int32_t>(blocks[b].size);
  }
  StackingSearch search(Chains(std::move(sizes), peaks, std::move(neighbours)));
  for (std::size_t s = 0; s < samples.size() && !search.is_perfect(); ++s)
    search.offer(packed_order(samples[s], s == 0 ? kStepsPerSeed : 0));
  return std::move(search).improve();
}

}  // namespace

Stacking choose_stacking(std::span<const std::vector<Block>> samples) {
  // A block that is live throughout costs the same wherever it lies, and the search is spared it.
  const std::vector<Block>& blocks = samples[0];
  std::int64_t end = 0;
  for (const Block& block : blocks) end = std::max(end, block.upper);
  Order order;
  Order others;
  for (std::size_t b = 0; b < blocks.size(); ++b)
    (blocks[b].lower == 0 && blocks[b].upper == end ? order : others).push_back(b);

  std::vector<std::vector<Block>> rest;
  for (const std::vector<Block>& sample : samples.first(std::min(samples.size(), kLanes))) {
    std::vector<Block>& kept = rest.emplace_back();
    for (const std::size_t b : others) kept.push_back(sample[b]);
  }
  for (const std::size_t k : search_order(rest)) order.push_back(others[k]);
  return {blocks, std::move(order)};
}

}  // namespace shapewright::memory
