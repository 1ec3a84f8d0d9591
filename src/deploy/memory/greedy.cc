#include "deploy/memory/greedy.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <utility>

#include "base/checked.h"
#include "base/interrupt.h"

namespace shapewright::memory {
namespace {

std::vector<std::uint32_t> ordered_by(std::span<const Block> blocks, Preference preference) {
  const auto key = [&](std::uint32_t b) -> std::pair<double, double> {
    const auto length = static_cast<double>(blocks[b].upper - blocks[b].lower);
    const auto size = static_cast<double>(blocks[b].size);
    if (preference == Preference::kLongest) return {length, size};
    return {preference == Preference::kLargest ? size : size * length, length};
  };
  std::vector<std::uint32_t> order(blocks.size());
  std::iota(order.begin(), order.end(), 0U);
  std::ranges::stable_sort(order, std::greater(), key);
  return order;
}

/// The blocks without an offset, in a tree over their starts.
class Waiting {
 public:
  Waiting(std::span<const Block> blocks, Preference preference)
      : blocks_(blocks),
        order_(ordered_by(blocks, preference)),
        leaves_(std::bit_ceil(blocks.size())),
        tree_(2 * leaves_) {
    for (std::size_t rank = 0; rank < order_.size(); ++rank)
      tree_[leaves_ + order_[rank]] = {blocks[order_[rank]].upper, rank};
    for (std::size_t node = leaves_; node-- > 1;) refresh(node);
  }

  /// Removes the most preferred block within [lower, upper), or one of the best.
  std::optional<std::uint32_t> take(std::int64_t lower, std::int64_t upper) {
    const auto first = std::ranges::lower_bound(blocks_, lower, {}, &Block::lower);
    Query query{static_cast<std::size_t>(first - blocks_.begin()), upper};
    descend(1, leaves_, query);
    if (query.rank == kNone) return std::nullopt;
    const std::uint32_t block = order_[query.rank];
    tree_[leaves_ + block] = {};
    for (std::size_t node = (leaves_ + block) / 2; node > 0; node /= 2) refresh(node);
    return block;
  }

 private:
  static constexpr std::size_t kNone = SIZE_MAX;

  /// The least of each among the blocks under a node.
  struct Least {
    std::int64_t upper = kInt64Max;
    std::size_t rank = kNone;
  };
  struct Query {
    std::size_t first = 0;
    std::int64_t upper = 0;
    std::size_t rank = kNone;
    /// For finding a better block, once there is one.
    int visits_left = 256;
  };

  void refresh(std::size_t node) {
    const Least& a = tree_[2 * node];
    const Least& b = tree_[2 * node + 1];
    tree_[node] = {std::min(a.upper, b.upper), std::min(a.rank, b.rank)};
  }

  void descend(std::size_t node, std::size_t width, Query& query) const {
    const Least& least = tree_[node];
    const std::size_t end = (node + 1) * width - leaves_;
    if (end <= query.first || least.upper > query.upper || least.rank >= query.rank) return;
    if (query.rank != kNone && --query.visits_left < 0) return;
    if (const std::uint32_t best = order_[least.rank];
        best >= query.first && blocks_[best].upper <= query.upper) {
      query.rank = least.rank;
      return;
    }
    const std::size_t better = 2 * node + (tree_[2 * node].rank == least.rank ? 0 : 1);
    descend(better, width / 2, query);
    descend(better ^ 1U, width / 2, query);
  }

  std::span<const Block> blocks_;
  std::vector<std::uint32_t> order_;
  std::size_t leaves_;
  std::vector<Least> tree_;
};

/// The top of what has been placed, as level stretches of sections.
class Floor {
 public:
  struct Stretch {
    std::int64_t lower;
    std::int64_t upper;
    std::int64_t height;
    /// That of the lower neighbour.
    std::int64_t rim;
  };

  explicit Floor(std::int64_t sections) : heights_{{-1, kInt64Max}, {sections, kInt64Max}} {
    start(0, 0);
  }

  Stretch lowest() const {
    const auto [height, lower] = *by_height_.begin();
    const auto at = heights_.find(lower);
    const auto next = std::next(at);
    return {lower, next->first, height, std::min(std::prev(at)->second, next->second)};
  }

  /// Lifts [lower, upper), which is part of `stretch`.
  void lift(const Stretch& stretch, std::int64_t lower, std::int64_t upper, std::int64_t height) {
    if (upper < stretch.upper) start(upper, stretch.height);
    if (lower == stretch.lower) erase(lower);
    if (heights_.at(upper) == height) erase(upper);
    if (std::prev(heights_.upper_bound(lower))->second != height) start(lower, height);
  }

 private:
  void start(std::int64_t section, std::int64_t height) {
    heights_.emplace(section, height);
    by_height_.emplace(height, section);
  }

  void erase(std::int64_t section) {
    by_height_.erase({heights_.at(section), section});
    heights_.erase(section);
  }

  // By the section where each stretch starts, between two walls.
  std::map<std::int64_t, std::int64_t> heights_;
  std::set<std::pair<std::int64_t, std::int64_t>> by_height_;
};

}  // namespace

Offsets pack_by_size(const Sections& sections, const Neighbours& neighbours) {
  const std::vector<Block>& blocks = sections.blocks;
  Offsets offsets(blocks.size(), -1);
  std::vector<std::pair<std::int64_t, std::int64_t>> taken;
  for (const std::uint32_t b : ordered_by(blocks, Preference::kLargest)) {
    check_interrupt();
    const Block& block = blocks[b];
    taken.clear();
    neighbours.for_each(block.lower, block.upper, [&](std::uint32_t other) {
      if (offsets[other] >= 0)
        taken.emplace_back(offsets[other], offsets[other] + blocks[other].size);
    });
    std::ranges::sort(taken);
    std::int64_t free = 0;
    std::int64_t tightest = kInt64Max;
    for (const auto& [begin, end] : taken) {
      if (begin - free >= block.size && begin - free < tightest) {
        tightest = begin - free;
        offsets[b] = free;
      }
      free = std::max(free, align_up(end, block.alignment));
    }
    if (offsets[b] < 0) offsets[b] = free;
  }
  return offsets;
}

Offsets pack_by_floor(const Sections& sections, Preference preference) {
  Offsets offsets(sections.blocks.size());
  Waiting waiting(sections.blocks, preference);
  Floor floor(std::ssize(sections.live));
  for (std::size_t left = offsets.size(); left > 0;) {
    check_interrupt();
    const Floor::Stretch stretch = floor.lowest();
    if (const std::optional<std::uint32_t> b = waiting.take(stretch.lower, stretch.upper)) {
      const Block& block = sections.blocks[*b];
      offsets[*b] = align_up(stretch.height, block.alignment);
      floor.lift(stretch, block.lower, block.upper, offsets[*b] + block.size);
      --left;
    } else {
      floor.lift(stretch, stretch.lower, stretch.upper, stretch.rim);
    }
  }
  return offsets;
}

}  // namespace shapewright::memory
