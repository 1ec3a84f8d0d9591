// Which pairs a core computes, and where they go in the output. Integers only: finding a row from
// a pair's index by a square root goes wrong at a few thousand rows.
#pragma once

#include <cstdint>

#include "pdist_custom_tiling.h"

namespace pdist {

template <typename T>
__aicore__ inline T lesser(T a, T b) {
  return a < b ? a : b;
}

template <typename T>
__aicore__ inline T round_up(T value, int32_t unit) {
  return (value + unit - 1) / unit * unit;
}

// In the buffer a tile is `rows` runs of kTilePartners floats. Run r holds the pairs of one row,
// which are adjacent in the output too. It is short if the tile touches the diagonal or the edge.
struct Tile {
  int64_t first_row;
  int64_t first_partner;
  int32_t rows;
  int32_t partners;

  // How many of the partners do not come after row r.
  __aicore__ inline int32_t skipped(int32_t r) const {
    const int64_t count = first_row + r + 1 - first_partner;
    return count > 0 ? static_cast<int32_t>(count) : 0;
  }

  __aicore__ inline int32_t run_length(int32_t r) const { return partners - skipped(r); }

  // Where run r starts in the output for n rows. The product passes 2^31 at n = 46,342.
  __aicore__ inline int64_t run_start(int32_t r, int64_t n) const {
    const int64_t i = first_row + r;
    const int64_t j = first_partner + skipped(r);
    return i * (2 * n - i - 1) / 2 + (j - i - 1);
  }

  __aicore__ inline int32_t pairs() const {
    int32_t count = 0;
    for (int32_t r = 0; r < rows; ++r) count += run_length(r);
    return count;
  }

  // With the unused ends of short runs.
  __aicore__ inline int32_t size() const { return rows * kTilePartners; }
};

class TileWalk {
 public:
  __aicore__ inline TileWalk(int64_t rows, Position begin, Position end)
      : rows_(rows), at_(begin), end_(end) {}

  __aicore__ inline bool next(Tile& tile) {
    for (; at_.block <= end_.block; ++at_.block, at_.row = 0) {
      tile.first_partner = static_cast<int64_t>(at_.block) * kTilePartners;
      tile.partners =
          static_cast<int32_t>(lesser<int64_t>(kTilePartners, rows_ - tile.first_partner));
      const int64_t last_partner = tile.first_partner + tile.partners - 1;
      const int64_t end_row = at_.block == end_.block ? end_.row : last_partner;
      if (at_.row >= end_row) continue;
      tile.first_row = at_.row;
      tile.rows = static_cast<int32_t>(lesser<int64_t>(kTileRows, end_row - at_.row));
      at_.row += tile.rows;
      return true;
    }
    return false;
  }

 private:
  int64_t rows_;
  Position at_;
  Position end_;
};

// Cuts a vector into chunks of `size`, a multiple of 16. The last takes up to 15 more, so that it
// is never shorter than a block unless the whole vector is.
struct Chunks {
  static constexpr int32_t kSlack = 16;

  int64_t total;
  int32_t size;

  __aicore__ inline int64_t count() const {
    return total < kSlack ? 1 : (total - kSlack) / size + 1;
  }
  __aicore__ inline int64_t start(int64_t chunk) const { return chunk * size; }
  __aicore__ inline int32_t length(int64_t chunk) const {
    return chunk + 1 < count() ? size : static_cast<int32_t>(total - start(chunk));
  }
};

}  // namespace pdist
