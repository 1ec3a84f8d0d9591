// What the host tells the kernel, and the sizes that the two agree on.
#pragma once

#include <cstdint>

namespace pdist {

// A tile pairs up to kTileRows rows with up to kTilePartners later rows, their partners.
constexpr int32_t kTileRows = 32;
constexpr int32_t kTilePartners = 64;
constexpr int32_t kTilePairs = kTileRows * kTilePartners;

constexpr int32_t kBlockBytes = 32;
constexpr int32_t kMostCores = 64;
// All the kernel's buffers but those for rows of x.
constexpr int32_t kFixedBufferBytes = 88 * 1024;

enum Norm : int32_t { kCount, kManhattan, kEuclidean, kChebyshev, kGeneral };
enum Normalization : int32_t { kNone, kSoftmax, kLayerNorm };

// A place in the work. Block b holds the partners from b * kTilePartners on. The blocks are taken
// in order, and each meets every row before its last partner.
struct Position {
  int32_t block;
  int32_t row;
};

}  // namespace pdist

struct PdistCustomTilingData {
  int64_t rows;
  int64_t columns;
  int64_t pairs;
  // Less than `columns` if the cores divide the columns, and each visits every tile.
  int64_t columns_per_core;
  // Offsets into the workspace, which starts with the flags of the 310P's barrier.
  int64_t statistics_at;
  int64_t partials_at;
  int64_t distances_at;  // Negative if y itself holds the distances until they are normalised.
  int32_t step_columns;  // How many columns are in the buffer at once.
  int32_t norm;
  int32_t normalization;
  float p;
  float inverse_p;
  float scale;
  float epsilon;
  // If the cores divide the tiles, core k works from starts[k] to starts[k + 1].
  pdist::Position starts[pdist::kMostCores + 1];
};
