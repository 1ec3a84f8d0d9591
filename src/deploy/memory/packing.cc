#include "deploy/memory/packing.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>
#include <utility>

namespace shapewright::memory {

std::int64_t height_of(std::span<const Block> blocks, const Offsets& offsets) {
  std::int64_t height = 0;
  for (std::size_t b = 0; b < blocks.size(); ++b)
    height = std::max(height, offsets[b] + blocks[b].size);
  return height;
}

Sections::Sections(std::span<const Block> timed) : blocks(timed.begin(), timed.end()) {
  using Ending = std::pair<std::int64_t, std::size_t>;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> open;
  std::int64_t bytes = 0;
  // A section closes at the first end after a start.
  const auto close_until = [&](std::int64_t time) {
    if (open.empty() || open.top().first > time) return;
    live.push_back(bytes);
    for (; !open.empty() && open.top().first <= time; open.pop()) {
      Block& block = blocks[open.top().second];
      block.upper = std::ssize(live);
      bytes -= block.size;
    }
  };
  for (std::size_t b = 0; b < timed.size(); ++b) {
    close_until(timed[b].lower);
    blocks[b].lower = std::ssize(live);
    bytes += timed[b].size;
    open.emplace(timed[b].upper, b);
  }
  close_until(INT64_MAX);
}

std::int64_t Neighbours::entries_for(const Sections& sections) {
  std::int64_t entries = 0;
  for (const Block& block : sections.blocks) entries += block.upper - block.lower;
  return entries;
}

Neighbours::Neighbours(const Sections& sections)
    : begins_(sections.live.size() + 1), firsts_(sections.live.size() + 1) {
  for (const Block& block : sections.blocks) {
    ++firsts_[block.lower + 1];
    for (std::int64_t s = block.lower; s < block.upper; ++s) ++begins_[s + 1];
  }
  std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
  std::partial_sum(begins_.begin(), begins_.end(), begins_.begin());
  members_.resize(begins_.back());
  std::vector<std::size_t> next = begins_;
  for (std::uint32_t b = 0; b < sections.blocks.size(); ++b) {
    const Block& block = sections.blocks[b];
    for (std::int64_t s = block.lower; s < block.upper; ++s) members_[next[s]++] = b;
  }
}

}  // namespace shapewright::memory
