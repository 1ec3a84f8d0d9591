#include "deploy/traffic/shape_index.h"

#include <algorithm>
#include <limits>

#include "shapewright/error.h"

namespace shapewright {

std::size_t ShapeIndex::number(std::span<const std::int64_t> shape) {
  std::uint32_t& slot = slot_of(shape);
  if (slot != 0) return slot - 1;
  if (size_ == std::numeric_limits<std::uint32_t>::max())
    throw SizeOverflowError("there are too many distinct shapes");
  sizes_.insert(sizes_.end(), shape.begin(), shape.end());
  slot = static_cast<std::uint32_t>(++size_);
  if (2 * size_ > slots_.size()) {
    slots_.assign(2 * slots_.size(), 0);
    for (std::size_t i = 0; i < size_; ++i) slot_of((*this)[i]) = static_cast<std::uint32_t>(i + 1);
  }
  return size_ - 1;
}

std::uint32_t& ShapeIndex::slot_of(std::span<const std::int64_t> shape) {
  constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  std::uint64_t hash = 0;
  for (const std::int64_t size : shape) {
    hash = (hash ^ static_cast<std::uint64_t>(size)) * kGoldenRatio;
    hash ^= hash >> 32U;
  }
  for (hash = hash * kGoldenRatio >> 31U;; ++hash) {
    std::uint32_t& slot = slots_[hash & (slots_.size() - 1)];
    // Not equal(), whose call to memcmp costs more than comparing a size or two.
    if (slot == 0 || std::ranges::mismatch(shape, (*this)[slot - 1]).in1 == shape.end())
      return slot;
  }
}

}  // namespace shapewright
