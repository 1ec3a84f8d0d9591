// The inner loop: one pass over the columns, for all the pairs of a tile.
#pragma once

#include "kernel_operator.h"
#include "pdist_custom_chip.h"

namespace pdist {

// What a pass gathers from the differences d of a pair.
enum class Gathered {
  kNonZeros,
  kMagnitudes,
  kSquares,
  kLargest,
  kPowers,  // The sum of (|d| / unit)^p, with a unit for each pair.
};

// One side of a tile, a step of columns at a time. The next step loads while this one is used.
template <typename T>
class RowBlock {
 public:
  __aicore__ inline void init(int32_t capacity) {
    GetTPipePtr()->InitBuffer(queue_, 2, capacity * sizeof(T));
    if constexpr (sizeof(T) != sizeof(float)) widened_ = allocate<float>(capacity);
  }

  __aicore__ inline void request(const GlobalTensor<T>& x, const Window& window) {
    const LocalTensor<T> rows = queue_.template AllocTensor<T>();
    load(rows, x, window);
    queue_.EnQue(rows);
  }

  __aicore__ inline LocalTensor<float> take(int32_t count) {
    taken_ = queue_.template DeQue<T>();
    if constexpr (sizeof(T) == sizeof(float)) {
      return taken_;
    } else {
      Cast(widened_, taken_, RoundMode::CAST_NONE, count);
      PipeBarrier<PIPE_V>();
      return widened_;
    }
  }

  __aicore__ inline void release() { queue_.FreeTensor(taken_); }

 private:
  TQue<TPosition::VECIN, 2> queue_;
  LocalTensor<T> taken_;
  LocalTensor<float> widened_;
};

template <typename T>
class Sweep {
 public:
  __aicore__ inline void init(GM_ADDR x, const PdistCustomTilingData& tiling) {
    x_ = global_tensor<T>(x, tiling.rows * tiling.columns);
    columns_ = tiling.columns;
    pitch_ = tiling.step_columns;
    p_ = tiling.p;
    begin_ = tiling.columns_per_core < columns_ ? GetBlockIdx() * tiling.columns_per_core : 0;
    end_ = lesser(begin_ + tiling.columns_per_core, columns_);

    // The buffer's banks repeat every 512 bytes, and so do the rows. The gaps of 256 put the two
    // sources of each Sub and Add in different banks, which halves their time.
    partners_.init(lesser<int64_t>(kTilePartners, tiling.rows) * pitch_);
    allocate<float>(kLanes);
    rows_.init(lesser<int64_t>(kTileRows, tiling.rows) * pitch_);
    terms_ = allocate<float>(kTilePartners * kLanes);
    allocate<float>(kLanes);
    lanes_ = allocate<float>(kTilePartners * kLanes);
    blocks_ = allocate<float>(kTilePartners * kBlockFloats);
    units_ = allocate<float>(kTilePartners * kBlockFloats);
    step_ = allocate<float>(kTilePairs);
  }

  // Gathers over this core's columns. Only kPowers reads `units`.
  template <Gathered kWhat>
  __aicore__ inline void run(const LocalTensor<float>& result, const Tile& tile,
                             const LocalTensor<float>& units) {
    Duplicate(result, 0.0F, tile.size());
    Duplicate(step_, 0.0F, tile.size());
    PipeBarrier<PIPE_V>();
    if (begin_ < end_) request(tile, begin_);
    for (int64_t column = begin_; column < end_; column += pitch_) {
      if (column + pitch_ < end_) request(tile, column + pitch_);
      const LocalTensor<float> partners = partners_.take(tile.partners * pitch_);
      const LocalTensor<float> rows = rows_.take(tile.rows * pitch_);
      for (int32_t r = 0; r < tile.rows; ++r) {
        const int32_t run = r * kTilePartners;
        if constexpr (kWhat == Gathered::kPowers) spread_units(units[run]);
        gather_run<kWhat>(step_[run], rows[r * pitch_], partners[tile.skipped(r) * pitch_],
                          tile.run_length(r), width(column));
      }
      partners_.release();
      rows_.release();
      merge<kWhat>(result, step_, tile.size());
    }
  }

 private:
  __aicore__ inline int32_t width(int64_t column) const {
    return static_cast<int32_t>(lesser<int64_t>(pitch_, end_ - column));
  }

  __aicore__ inline void request(const Tile& tile, int64_t column) {
    partners_.request(x_, {tile.first_partner * columns_ + column, columns_, tile.partners,
                           width(column), pitch_});
    rows_.request(x_,
                  {tile.first_row * columns_ + column, columns_, tile.rows, width(column), pitch_});
  }

  // A block of copies of each pair's unit, which a block stride of 0 then stretches to a repeat.
  __aicore__ inline void spread_units(const LocalTensor<float>& units) {
    Brcb(units_, units, kTilePartners / kBlockFloats, {1, 8});
    PipeBarrier<PIPE_V>();
  }

  // Each call takes 64 columns of all the pairs, one pair to a repeat. The lanes are reduced only
  // once, at the end.
  template <Gathered kWhat>
  __aicore__ inline void gather_run(const LocalTensor<float>& result, const LocalTensor<float>& row,
                                    const LocalTensor<float>& partners, int32_t pairs,
                                    int32_t columns) {
    const int32_t groups = round_up(pairs, kBlockFloats) / kBlockFloats;
    // A repeat stride of 0 offers the same row to every partner.
    const BinaryRepeatParams strides(1, 1, 1, 8, static_cast<uint8_t>(pitch_ / kBlockFloats), 0);
    Duplicate(lanes_, 0.0F, groups * kBlockFloats * kLanes);
    for (int32_t column = 0; column < columns; column += kLanes) {
      const uint64_t mask = lesser(kLanes, columns - column);
      if (mask < kLanes) {
        // A difference of 0 changes none of the things gathered.
        Duplicate(terms_, 0.0F, pairs * kLanes);
        PipeBarrier<PIPE_V>();
      }
      Sub(terms_, partners[column], row[column], mask, static_cast<uint8_t>(pairs), strides);
      PipeBarrier<PIPE_V>();
      gather_terms<kWhat>(pairs);
    }
    reduce_blocks<kWhat>(blocks_, lanes_, groups * kBlockFloats);
    reduce_blocks<kWhat>(result, blocks_, groups);
  }

  template <Gathered kWhat>
  __aicore__ inline void gather_terms(int32_t pairs) {
    const int32_t count = pairs * kLanes;
    if constexpr (kWhat == Gathered::kSquares) {
      MulAddDst(lanes_, terms_, terms_, count);
      PipeBarrier<PIPE_V>();
    } else {
      Abs(terms_, terms_, count);
      PipeBarrier<PIPE_V>();
      if constexpr (kWhat == Gathered::kNonZeros) flag_non_zeros(count);
      if constexpr (kWhat == Gathered::kPowers) raise(pairs);
      merge<kWhat>(lanes_, terms_, count);
    }
  }

  // The least float times 1e60 is above 1. Unlike Compare and Select, this keeps a NaN.
  __aicore__ inline void flag_non_zeros(int32_t count) {
    for (int32_t twice = 0; twice < 2; ++twice) {
      Muls(terms_, terms_, 1e30F, count);
      PipeBarrier<PIPE_V>();
    }
    Mins(terms_, terms_, 1.0F, count);
    PipeBarrier<PIPE_V>();
  }

  // No epsilon is needed: Ln(0) is minus infinity, and Exp of that is 0.
  __aicore__ inline void raise(int32_t pairs) {
    const int32_t count = pairs * kLanes;
    Div(terms_, terms_, units_, uint64_t{kLanes}, static_cast<uint8_t>(pairs),
        BinaryRepeatParams(1, 1, 0, 8, 8, 1));
    PipeBarrier<PIPE_V>();
    Ln(terms_, terms_, count);
    PipeBarrier<PIPE_V>();
    Muls(terms_, terms_, p_, count);
    PipeBarrier<PIPE_V>();
    Exp(terms_, terms_, count);
    PipeBarrier<PIPE_V>();
  }

  template <Gathered kWhat>
  __aicore__ inline void merge(const LocalTensor<float>& total, const LocalTensor<float>& part,
                               int32_t count) {
    if constexpr (kWhat == Gathered::kLargest) {
      Max(total, total, part, count);
    } else {
      Add(total, total, part, count);
    }
    PipeBarrier<PIPE_V>();
  }

  // Eight floats to one. Two such rounds are quicker than WholeReduceSum, and unlike the 310P's
  // WholeReduceMax they write no indices between the values.
  template <Gathered kWhat>
  __aicore__ inline void reduce_blocks(const LocalTensor<float>& to, const LocalTensor<float>& from,
                                       int32_t repeats) {
    if constexpr (kWhat == Gathered::kLargest) {
      BlockReduceMax(to, from, repeats, kLanes, 1, 1, 8);
    } else {
      BlockReduceSum(to, from, repeats, kLanes, 1, 1, 8);
    }
    PipeBarrier<PIPE_V>();
  }

  GlobalTensor<T> x_;
  RowBlock<T> partners_;
  RowBlock<T> rows_;
  LocalTensor<float> terms_;   // [pair of the run][lane], for 64 columns.
  LocalTensor<float> lanes_;   // The same, gathered over the step's columns.
  LocalTensor<float> blocks_;  // [pair of the run][8], halfway through the reduction.
  LocalTensor<float> units_;
  LocalTensor<float> step_;  // The tile's result for the step's columns.
  int64_t columns_ = 0;
  int64_t begin_ = 0;
  int64_t end_ = 0;
  int32_t pitch_ = 0;
  float p_ = 0;
};

}  // namespace pdist
