// The shipped Pdist's tiles and inner loop for p = 2, with every value in float16. A float32
// output holds the same values, and lets a test see their error without rounding the reference.

#include "../../../../ascendc/ops/pdist/op_kernel/pdist_custom_chip.h"
#include "kernel_operator.h"

namespace pdist {

template <typename Result>
class HalfPdist {
 public:
  __aicore__ inline HalfPdist(GM_ADDR x, GM_ADDR y, const PdistCustomTilingData& tiling)
      : tiling_(tiling), x_(global_tensor<half>(x, tiling.rows * tiling.columns)) {
    y_.init(global_tensor<Result>(y, tiling.pairs));
    GetTPipePtr()->InitBuffer(partners_, 2, kTilePartners * kStep * sizeof(half));
    allocate<half>(kHalfLanes);
    GetTPipePtr()->InitBuffer(rows_, 2, kTileRows * kStep * sizeof(half));
    GetTPipePtr()->InitBuffer(results_, 2, kTilePairs * sizeof(Result));
    terms_ = allocate<half>(kTilePartners * kHalfLanes);
    lanes_ = allocate<half>(kTilePartners * kHalfLanes);
    step_ = allocate<half>(kTilePairs);
    sums_ = allocate<half>(kTilePairs);
  }

  __aicore__ inline void run(const Tile& tile) {
    Duplicate(sums_, static_cast<half>(0.0F), tile.size());
    Duplicate(step_, static_cast<half>(0.0F), tile.size());
    PipeBarrier<PIPE_V>();
    request(tile, 0);
    for (int64_t column = 0; column < tiling_.columns; column += kStep) {
      if (column + kStep < tiling_.columns) request(tile, column + kStep);
      sum_step(tile);
      Add(sums_, sums_, step_, tile.size());
      PipeBarrier<PIPE_V>();
    }
    LocalTensor<Result> runs = results_.AllocTensor<Result>();
    if constexpr (sizeof(Result) == sizeof(half)) {
      Sqrt(runs, sums_, tile.size());
    } else {
      Sqrt(sums_, sums_, tile.size());
      PipeBarrier<PIPE_V>();
      Cast(runs, sums_, RoundMode::CAST_NONE, tile.size());
    }
    PipeBarrier<PIPE_V>();
    results_.EnQue(runs);
    runs = results_.DeQue<Result>();
    for (int32_t r = 0; r < tile.rows; ++r) {
      y_.store_run(tile.run_start(r, tiling_.rows), runs[r * kTilePartners], tile.run_length(r));
    }
    results_.FreeTensor(runs);
  }

 private:
  static constexpr int32_t kHalfLanes = 128;
  static constexpr int32_t kStep = 256;  // As many bytes as the shipped kernel's step.

  __aicore__ inline void request(const Tile& tile, int64_t column) {
    const int64_t columns = tiling_.columns;
    const LocalTensor<half> partners = partners_.AllocTensor<half>();
    load(partners, x_,
         {tile.first_partner * columns + column, columns, tile.partners, kStep, kStep});
    partners_.EnQue(partners);
    const LocalTensor<half> rows = rows_.AllocTensor<half>();
    load(rows, x_, {tile.first_row * columns + column, columns, tile.rows, kStep, kStep});
    rows_.EnQue(rows);
  }

  __aicore__ inline void sum_step(const Tile& tile) {
    LocalTensor<half> partners = partners_.DeQue<half>();
    LocalTensor<half> rows = rows_.DeQue<half>();
    const BinaryRepeatParams strides(1, 1, 1, 8, kStep / kPerBlock<half>, 0);
    for (int32_t r = 0; r < tile.rows; ++r) {
      const int32_t pairs = tile.run_length(r);
      Duplicate(lanes_, static_cast<half>(0.0F), pairs * kHalfLanes);
      for (int32_t column = 0; column < kStep; column += kHalfLanes) {
        Sub(terms_, partners[tile.skipped(r) * kStep + column], rows[r * kStep + column],
            uint64_t{kHalfLanes}, static_cast<uint8_t>(pairs), strides);
        PipeBarrier<PIPE_V>();
        MulAddDst(lanes_, terms_, terms_, pairs * kHalfLanes);
        PipeBarrier<PIPE_V>();
      }
      // In float16, BlockReduceSum is no quicker than this.
      WholeReduceSum(step_[r * kTilePartners], lanes_, kHalfLanes, pairs, 1, 1, 8);
      PipeBarrier<PIPE_V>();
    }
    partners_.FreeTensor(partners);
    rows_.FreeTensor(rows);
  }

  const PdistCustomTilingData& tiling_;
  GlobalTensor<half> x_;
  Output<Result> y_;
  TQue<TPosition::VECIN, 2> partners_;
  TQue<TPosition::VECIN, 2> rows_;
  TQue<TPosition::VECOUT, 1> results_;
  LocalTensor<half> terms_;
  LocalTensor<half> lanes_;
  LocalTensor<half> step_;
  LocalTensor<half> sums_;
};

}  // namespace pdist

extern "C" __global__ __aicore__ void half_pdist(GM_ADDR x, GM_ADDR y, GM_ADDR workspace,
                                                 GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(PdistCustomTilingData);
  GET_TILING_DATA(data, tiling);
  AscendC::TPipe pipe;
  pdist::HalfPdist<DTYPE_Y> kernel(x, y, data);
  const int64_t core = AscendC::GetBlockIdx();
  pdist::TileWalk walk(data.rows, data.starts[core], data.starts[core + 1]);
  for (pdist::Tile tile{}; walk.next(tile);) kernel.run(tile);
}
