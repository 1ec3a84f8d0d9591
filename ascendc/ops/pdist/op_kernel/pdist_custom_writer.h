// Sends the runs of each tile to their places in the condensed vector.
#pragma once

#include "kernel_operator.h"
#include "pdist_custom_chip.h"

namespace pdist {

template <typename T>
class TileWriter {
 public:
  __aicore__ inline void init(const GlobalTensor<T>& vector, int64_t rows, Barrier& barrier) {
    rows_ = rows;
    output_.init(vector);
    GetTPipePtr()->InitBuffer(queue_, 2, kTilePairs * sizeof(T));
    if constexpr (kCopiesWholeBlocks) {
      clear(static_cast<int64_t>(vector.GetSize()));
      barrier.wait();
    }
  }

  __aicore__ inline void write(const LocalTensor<float>& distances, const Tile& tile) {
    if constexpr (kCopiesWholeBlocks) fill_unused(distances, tile, 0.0F);
    LocalTensor<T> runs = queue_.template AllocTensor<T>();
    narrow(runs, distances, tile.size());
    queue_.EnQue(runs);
    runs = queue_.template DeQue<T>();
    for (int32_t r = 0; r < tile.rows; ++r) {
      output_.store_run(tile.run_start(r, rows_), runs[r * kTilePartners], tile.run_length(r));
    }
    queue_.FreeTensor(runs);
  }

 private:
  __aicore__ inline void clear(int64_t size) {
    LocalTensor<T> zeros = queue_.template AllocTensor<T>();
    Duplicate(zeros, static_cast<T>(0.0F), kTilePairs);
    queue_.EnQue(zeros);
    zeros = queue_.template DeQue<T>();
    const Chunks chunks{size, kTilePairs - Chunks::kSlack};
    for (int64_t chunk = GetBlockIdx(); chunk < chunks.count(); chunk += GetBlockNum()) {
      output_.store(chunks.start(chunk), zeros, chunks.length(chunk));
    }
    queue_.FreeTensor(zeros);
  }

  TQue<TPosition::VECOUT, 1> queue_;
  Output<T> output_;
  int64_t rows_ = 0;
};

}  // namespace pdist
