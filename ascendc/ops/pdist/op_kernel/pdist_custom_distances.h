// The distances of a tile, in float32: which passes each p needs, and what follows them.
#pragma once

#include "kernel_operator.h"
#include "pdist_custom_partials.h"
#include "pdist_custom_sweep.h"

namespace pdist {

template <typename T>
class Distances {
 public:
  __aicore__ inline Distances(const Scalars& scalars, Barrier& barrier)
      : scalars_(scalars), barrier_(barrier) {}

  __aicore__ inline void init(GM_ADDR x, GM_ADDR workspace, const PdistCustomTilingData& tiling) {
    norm_ = tiling.norm;
    inverse_p_ = tiling.inverse_p;
    divides_columns_ = tiling.columns_per_core < tiling.columns;
    sweep_.init(x, tiling);
    result_ = allocate<float>(kTilePairs);
    largest_ = allocate<float>(kTilePairs);
    if (divides_columns_) partials_.init(workspace + tiling.partials_at, tiling);
  }

  // The caller may overwrite the result.
  __aicore__ inline LocalTensor<float> compute(const Tile& tile) {
    if (norm_ == kCount) {
      gather<Gathered::kNonZeros>(result_, tile);
    } else if (norm_ == kManhattan) {
      gather<Gathered::kMagnitudes>(result_, tile);
    } else if (norm_ == kChebyshev) {
      gather<Gathered::kLargest>(result_, tile);
    } else if (norm_ == kGeneral || !try_squares(tile)) {
      rescaled_powers(tile);
    }
    return result_;
  }

 private:
  template <Gathered kWhat>
  __aicore__ inline void gather(const LocalTensor<float>& result, const Tile& tile) {
    sweep_.template run<kWhat>(result, tile, largest_);
    if (!divides_columns_) return;
    if constexpr (kWhat == Gathered::kLargest) {
      partials_.maximize(result, tile.size(), barrier_);
    } else {
      partials_.add(result, tile.size(), barrier_);
    }
  }

  // False if a square may have overflowed or underflowed, which those of float16 cannot.
  __aicore__ inline bool try_squares(const Tile& tile) {
    gather<Gathered::kSquares>(result_, tile);
    if (sizeof(T) == sizeof(float) && !sums_are_safe(tile)) return false;
    Sqrt(result_, result_, tile.size());
    PipeBarrier<PIPE_V>();
    return true;
  }

  // Whether clamping them to the safe range changes nothing.
  __aicore__ inline bool sums_are_safe(const Tile& tile) {
    constexpr float kLeastSafeSum = 1e-24F;
    const LocalTensor<float>& change = largest_;
    fill_unused(result_, tile, 1.0F);
    clamp(change, result_, kLeastSafeSum, tile.size());
    Sub(change, change, result_, tile.size());
    PipeBarrier<PIPE_V>();
    Abs(change, change, tile.size());
    PipeBarrier<PIPE_V>();
    return scalars_.sum(change, tile.size()) == 0;
  }

  // Between `least` and the largest finite float.
  __aicore__ inline void clamp(const LocalTensor<float>& to, const LocalTensor<float>& from,
                               float least, int32_t count) {
    Maxs(to, from, least, count);
    PipeBarrier<PIPE_V>();
    Mins(to, to, kLargestFloat, count);
    PipeBarrier<PIPE_V>();
  }

  // largest * (sum of (|d| / largest)^p)^(1/p): no power is above 1, and one is exactly 1.
  __aicore__ inline void rescaled_powers(const Tile& tile) {
    const int32_t count = tile.size();
    gather<Gathered::kLargest>(largest_, tile);
    // Against 0 / 0 for equal rows, and infinity over infinity.
    clamp(largest_, largest_, kLeastNormalFloat, count);
    gather<Gathered::kPowers>(result_, tile);
    Ln(result_, result_, count);
    PipeBarrier<PIPE_V>();
    // For p below 1 the root alone can overflow, so it is applied as two equal factors.
    Muls(result_, result_, inverse_p_ * 0.5F, count);
    PipeBarrier<PIPE_V>();
    Exp(result_, result_, count);
    PipeBarrier<PIPE_V>();
    Mul(largest_, largest_, result_, count);
    PipeBarrier<PIPE_V>();
    Mul(result_, result_, largest_, count);
    PipeBarrier<PIPE_V>();
  }

  const Scalars& scalars_;
  Barrier& barrier_;
  Sweep<T> sweep_;
  Partials partials_;
  LocalTensor<float> result_;
  LocalTensor<float> largest_;
  int32_t norm_ = kEuclidean;
  float inverse_p_ = 0;
  bool divides_columns_ = false;
};

}  // namespace pdist
