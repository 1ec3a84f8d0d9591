#include "deploy/memory/arena.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <queue>
#include <utility>
#include <vector>

#include "base/checked.h"
#include "deploy/memory/greedy.h"
#include "deploy/memory/search.h"

namespace shapewright::memory {
namespace {

// Leaves room to add a few offsets and sizes without a check.
constexpr std::int64_t kMostBytes = kInt64Max / 4;
constexpr int kMostSplits = 8;
constexpr std::int64_t kMostNeighbourEntries = 4'000'000;

/// Blocks that can be packed without regard to any others, from `base` up.
struct Part {
  std::vector<std::size_t> members;
  Sections sections;
  std::int64_t base = 0;
  Offsets offsets;
  std::int64_t top = kInt64Max;
  std::int64_t attempts = 0;

  void offer(Offsets other) {
    const std::int64_t other_top = base + height_of(sections.blocks, other);
    if (other_top >= top) return;
    offsets = std::move(other);
    top = other_top;
  }
};

// 1, 1, 2, 1, 1, 2, 4, ...: Luby's lengths for attempts, when nobody knows the right one.
std::int64_t luby(std::uint64_t n) {
  while (!std::has_single_bit(n + 1)) n -= std::bit_floor(n) - 1;
  return static_cast<std::int64_t>((n + 1) / 2);
}

class Packer {
 public:
  Packer(std::span<const Block> blocks, Effort effort)
      : blocks_(blocks.begin(), blocks.end()), effort_(effort) {
    arena_.offsets.resize(blocks.size());
  }

  Arena run() && {
    const std::vector<std::size_t> occupying = normalise();
    split(occupying, 0, 0);
    arena_.bound = arena_.peak_live;
    for (Part& part : parts_) pack_greedily(part);
    improve();
    for (const Part& part : parts_) {
      for (std::size_t i = 0; i < part.members.size(); ++i)
        arena_.offsets[part.members[i]] = part.base + part.offsets[i];
    }
    for (const std::size_t b : occupying) {
      arena_.height = std::max(arena_.height, arena_.offsets[b] + blocks_[b].size);
    }
    return std::move(arena_);
  }

 private:
  // The blocks that take any room, by their starts.
  std::vector<std::size_t> normalise() {
    std::vector<std::size_t> occupying;
    std::int64_t total = 0;
    for (std::size_t b = 0; b < blocks_.size(); ++b) {
      if (blocks_[b].size == 0 || blocks_[b].lower == blocks_[b].upper) continue;
      occupying.push_back(b);
      total = checked_add(total, checked_add(blocks_[b].size, blocks_[b].alignment));
      unit_ = std::gcd(unit_, blocks_[b].size);
    }
    if (total > kMostBytes) throw SizeOverflowError("the buffers add up to more than 2^61 bytes");
    is_aligned_ = std::ranges::all_of(
        occupying, [&](std::size_t b) { return unit_ % blocks_[b].alignment == 0; });
    if (!is_aligned_) unit_ = 1;
    std::ranges::stable_sort(occupying, {}, [&](std::size_t b) { return blocks_[b].lower; });
    return occupying;
  }

  // Cuts at each moment that no block lives through.
  void split(std::span<const std::size_t> members, std::int64_t base, int depth) {
    while (!members.empty()) {
      std::int64_t upper = blocks_[members[0]].upper;
      std::size_t count = 1;
      for (; count < members.size() && blocks_[members[count]].lower < upper; ++count)
        upper = std::max(upper, blocks_[members[count]].upper);
      add_part(members.first(count), base, depth);
      members = members.subspan(count);
    }
  }

  // A block that meets all the others may as well lie at the bottom, and the rest may fall apart.
  void add_part(std::span<const std::size_t> members, std::int64_t base, int depth) {
    std::vector<Block> timed;
    for (const std::size_t b : members) timed.push_back(blocks_[b]);
    Sections sections(timed);
    arena_.peak_live = std::max(arena_.peak_live, base + std::ranges::max(sections.live));
    std::vector<std::size_t> rest;
    for (std::size_t i = 0; i < members.size(); ++i) {
      const Block& block = sections.blocks[i];
      if (is_aligned_ && depth < kMostSplits &&
          block.upper - block.lower == std::ssize(sections.live)) {
        arena_.offsets[members[i]] = std::exchange(base, base + block.size);
      } else {
        rest.push_back(members[i]);
      }
    }
    if (rest.size() < members.size()) return split(rest, base, depth + 1);
    parts_.push_back({std::move(rest), std::move(sections), base});
  }

  std::int64_t goal() const { return std::max(arena_.bound, effort_.enough); }

  void pack_greedily(Part& part) const {
    for (const Preference preference :
         {Preference::kLargestArea, Preference::kLongest, Preference::kLargest}) {
      if (part.top > goal()) part.offer(pack_by_floor(part.sections, preference));
    }
    if (part.top > goal() && Neighbours::entries_for(part.sections) <= kMostNeighbourEntries)
      part.offer(pack_by_size(part.sections, Neighbours(part.sections)));
  }

  // Only the tallest part matters, so each attempt goes to that one.
  void improve() {
    std::priority_queue<std::pair<std::int64_t, std::size_t>> tallest;
    for (std::size_t p = 0; p < parts_.size(); ++p) tallest.emplace(parts_[p].top, p);
    while (!tallest.empty() && tallest.top().first > goal()) {
      const std::size_t p = tallest.top().second;
      tallest.pop();
      if (!is_searchable(parts_[p])) return;
      search(parts_[p], tallest.empty() ? 0 : tallest.top().first);
      tallest.emplace(parts_[p].top, p);
    }
  }

  // Placing one block may take a look at every section.
  bool is_searchable(const Part& part) const {
    return std::ssize(part.members) * std::ssize(part.sections.live) < effort_.steps &&
           Neighbours::entries_for(part.sections) <= kMostNeighbourEntries;
  }

  // Until the part is lower than `next_top`, or low enough, or the steps run out.
  void search(Part& part, std::int64_t next_top) {
    const Neighbours neighbours(part.sections);
    Search search(part.sections, neighbours);
    effort_.steps -= 8 * Neighbours::entries_for(part.sections);
    while (part.top > goal() && part.top >= next_top && search.steps() < effort_.steps) {
      // The goal itself every other time; in between, 1/2, 1/4, ... 1/32 of the way down to it.
      const std::int64_t turn = part.attempts++;
      const std::int64_t halvings = turn % 2 == 0 ? 0 : turn % 10 / 2 + 1;
      const std::int64_t fall = std::max<std::int64_t>((part.top - goal()) >> halvings, 1);
      const std::int64_t aim = (part.top - fall) / unit_ * unit_;
      const std::int64_t dead_ends =
          (100 + std::ssize(part.members) / 3) * luby(static_cast<std::uint64_t>(turn / 10 + 1));
      const Search::Outcome outcome = search.attempt(aim - part.base, dead_ends, effort_.steps);
      if (outcome == Search::Outcome::kFound) part.offer(search.offsets());
      if (outcome == Search::Outcome::kImpossible) arena_.bound = aim + unit_;
    }
    effort_.steps -= search.steps();
  }

  std::vector<Block> blocks_;
  Effort effort_;
  // Divides every size, and so every offset of a layout without needless gaps.
  std::int64_t unit_ = 0;
  // Multiples of `unit_` suit every block.
  bool is_aligned_ = true;
  std::vector<Part> parts_;
  Arena arena_;
};

}  // namespace

Arena pack(std::span<const Block> blocks, Effort effort) { return Packer(blocks, effort).run(); }

}  // namespace shapewright::memory
