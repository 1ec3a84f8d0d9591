#include "deploy/memory/stacking.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "base/checked.h"

namespace shapewright::memory {

Stacking::Stacking(std::span<const Block> blocks, std::vector<std::size_t> order)
    : order_(std::move(order)), below_(blocks.size()) {
  constexpr std::size_t kGround = SIZE_MAX;
  // The uppermost block so far, from each time until the next entry.
  std::map<std::int64_t, std::size_t> uppermost{{0, kGround}};
  const auto cut = [&](std::int64_t time) {
    return uppermost.emplace(time, std::prev(uppermost.upper_bound(time))->second).first;
  };
  for (const std::size_t b : order_) {
    const auto first = cut(blocks[b].lower);
    const auto last = cut(blocks[b].upper);
    std::vector<std::size_t>& below = below_[b];
    for (auto it = first; it != last; ++it) {
      if (it->second != kGround) below.push_back(it->second);
    }
    std::ranges::sort(below);
    below.erase(std::unique(below.begin(), below.end()), below.end());
    uppermost.erase(std::next(first), last);
    first->second = b;
  }
}

Offsets Stacking::offsets(std::span<const Block> blocks) const {
  Offsets offsets(blocks.size());
  for (const std::size_t b : order_) {
    for (const std::size_t other : below_[b])
      offsets[b] = std::max(offsets[b], checked_add(offsets[other], blocks[other].size));
  }
  return offsets;
}

}  // namespace shapewright::memory
