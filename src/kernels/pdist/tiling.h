#pragma once

#include <cstdint>
#include <vector>

#include "kernels/pdist/distance_kernel.h"
#include "shapewright/pdist.h"

namespace shapewright::kernels {

inline constexpr std::int64_t kMostBlockRows = 8 * kTileRows;

/// How the pairs are cut into blocks, each of which is one task. It does not depend on the number
/// of threads, and so neither does the order in which statistics are merged.
struct PdistTiling {
  /// The width of panels, or 1 for plain rows.
  std::int64_t width = 1;
  /// The sides of a block.
  std::int64_t rows = 1;
  std::int64_t partners = 1;
};

PdistTiling choose_tiling(std::int64_t rows, std::int64_t columns, double p,
                          std::int64_t element_size, std::int64_t panel_width);

/// Appends the blocks of the next strip of `range`, and takes that strip off it.
void take_strip(const PdistTiling& tiling, std::int64_t rows, RowRange& range,
                std::vector<PairBlock>& blocks);

}  // namespace shapewright::kernels
