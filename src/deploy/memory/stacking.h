#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "deploy/memory/packing.h"

namespace shapewright::memory {

/// A layout that fixes which block lies below which, and so is valid whatever their sizes.
class Stacking {
 public:
  Stacking() = default;
  /// Of two blocks that are live together, the earlier in `order` lies below.
  Stacking(std::span<const Block> blocks, std::vector<std::size_t> order);

  /// For each block, those that it may rest on.
  const std::vector<std::vector<std::size_t>>& below() const { return below_; }
  /// For the same blocks at any sizes: each starts at the highest end of those below it.
  Offsets offsets(std::span<const Block> blocks) const;

 private:
  std::vector<std::size_t> order_;
  std::vector<std::vector<std::size_t>> below_;
};

}  // namespace shapewright::memory
