// Divides the work between the cores, and sizes the buffers. Plain C++, with nothing of CANN.
#pragma once

#include <algorithm>
#include <cstdint>

#include "../op_kernel/pdist_custom_tiling.h"

namespace pdist {

inline int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

// The work of pairing the rows of a matrix, as the kernel walks it.
class Work {
 public:
  explicit Work(int64_t rows)
      : rows_(rows), blocks_(static_cast<int32_t>(ceil_div(rows, kTilePartners))) {
    for (int32_t block = 0; block < blocks_; ++block) {
      runs_ += last_partner(block);
      cost_ += cost(block, last_partner(block));
    }
  }

  // A run is one row against one block of partners.
  int64_t runs() const { return runs_; }

  // Fills starts[0] to starts[cores], at equal cost. Cuts fall between runs, as whole tiles would
  // leave the cores several percent apart.
  void divide(int64_t cores, Position* starts) const {
    int32_t block = 0;
    int64_t before = 0;
    for (int64_t core = 0; core < cores; ++core) {
      const int64_t target = cost_ * core / cores;
      while (block + 1 < blocks_ && before + cost(block, last_partner(block)) <= target) {
        before += cost(block, last_partner(block));
        ++block;
      }
      starts[core] = {block, rows_costing(block, target - before)};
    }
    starts[cores] = {blocks_, 0};
  }

 private:
  // Starting the calls of a run takes about as long as this many pairs.
  static constexpr int64_t kRunOverhead = 20;

  int64_t last_partner(int64_t block) const {
    return std::min((block + 1) * kTilePartners, rows_) - 1;
  }

  // Of the first `rows` rows against a block. Those inside the block skip 1, 2, ... partners.
  int64_t cost(int64_t block, int64_t rows) const {
    const int64_t first = block * kTilePartners;
    const int64_t inside = std::max<int64_t>(rows - first, 0);
    return rows * (last_partner(block) + 1 - first + kRunOverhead) - inside * (inside + 1) / 2;
  }

  // The fewest rows that cost as much as `target`.
  int32_t rows_costing(int64_t block, int64_t target) const {
    int64_t low = 0;
    int64_t high = last_partner(block);
    while (low < high) {
      const int64_t middle = (low + high) / 2;
      if (cost(block, middle) < target) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return static_cast<int32_t>(low);
  }

  int64_t rows_;
  int32_t blocks_;
  int64_t runs_ = 0;
  int64_t cost_ = 0;
};

// Divides the tiles, or the columns if that employs more cores. Returns how many it employs.
inline int64_t divide_work(PdistCustomTilingData& tiling, int64_t cores) {
  // Fewer runs do not repay loading their partners. Also, an output of less than a block has at
  // most five, and so gets the single writer that it needs on a 310P.
  constexpr int64_t kLeastRuns = 8;
  // Fewer columns do not repay the barriers.
  constexpr int64_t kLeastColumns = 1024;

  const Work work(tiling.rows);
  const int64_t by_tiles = std::clamp<int64_t>(work.runs() / kLeastRuns, 1, cores);
  const int64_t by_columns = std::min(tiling.columns / kLeastColumns, cores);
  if (by_columns <= by_tiles || tiling.pairs == 0) {
    tiling.columns_per_core = tiling.columns;
    work.divide(by_tiles, tiling.starts);
    return by_tiles;
  }
  tiling.columns_per_core = ceil_div(tiling.columns, by_columns * kBlockBytes) * kBlockBytes;
  work.divide(1, tiling.starts);
  return ceil_div(tiling.columns, tiling.columns_per_core);
}

// As many columns as the buffer holds, or 0 if it is too small. Each takes 8 bytes in each row of
// a tile: two float32 buffers, or two of float16 and a widened copy.
inline int32_t step_columns(const PdistCustomTilingData& tiling, int64_t buffer_bytes) {
  constexpr int64_t kUnit = 128;   // One round of the buffer's banks.
  constexpr int64_t kMost = 1920;  // A repeat stride is at most 255 blocks.
  const int64_t rows = std::clamp<int64_t>(tiling.rows, 1, kTileRows) +
                       std::clamp<int64_t>(tiling.rows, 1, kTilePartners);
  const int64_t fit = std::max<int64_t>(buffer_bytes - kFixedBufferBytes, 0) / (8 * rows);
  const int64_t needed = ceil_div(std::max<int64_t>(tiling.columns_per_core, 1), kUnit) * kUnit;
  return static_cast<int32_t>(std::min({fit / kUnit * kUnit, needed, kMost}));
}

// Sets the offsets, and returns the size.
inline int64_t lay_out_workspace(PdistCustomTilingData& tiling, int64_t cores, bool is_float32) {
  constexpr int64_t kFloatBytes = 4;
  const bool is_fused = tiling.normalization != kNone;
  int64_t size = cores * kBlockBytes;
  tiling.statistics_at = size;
  if (is_fused) size += cores * kBlockBytes;
  tiling.partials_at = size;
  if (tiling.columns_per_core < tiling.columns) {
    size += cores * std::min<int64_t>(tiling.rows, kTileRows) * kTilePartners * kFloatBytes;
  }
  // Rounding distances to float16 before they are normalised would cost most of their digits.
  const int64_t bytes = tiling.pairs * kFloatBytes;
  const bool needs_own = is_fused && (!is_float32 || bytes < kBlockBytes);
  tiling.distances_at = needs_own ? size : -1;
  if (needs_own) size += ceil_div(bytes, kBlockBytes) * kBlockBytes;
  return size;
}

}  // namespace pdist
