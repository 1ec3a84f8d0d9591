#pragma once

#include <cstdint>
#include <span>

#include "deploy/memory/packing.h"

namespace shapewright::memory {

struct Arena {
  /// 0 for a block without size or lifetime.
  Offsets offsets;
  std::int64_t height = 0;
  std::int64_t peak_live = 0;
  /// No layout is lower. It is `peak_live` unless the search proved more.
  std::int64_t bound = 0;
};

struct Effort {
  /// Of the search; a step takes one or two nanoseconds.
  std::int64_t steps = 0;
  /// A height at which to stop looking.
  std::int64_t enough = 0;
};

/// Packs greedily, and searches for better only while that misses the bound. Throws
/// SizeOverflowError if the sizes add up to nearly 64 bits.
Arena pack(std::span<const Block> blocks, Effort effort);

}  // namespace shapewright::memory
