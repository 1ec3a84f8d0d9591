// What softmax and layer normalisation need to know of all the distances. It is gathered while
// each tile is still in the buffer, which saves a pass over global memory.
#pragma once

#include "kernel_operator.h"
#include "pdist_custom_chip.h"

namespace pdist {

// Softmax: the distance with the largest weight, and the sum of exp(scale * (d - center)).
// Layer normalisation: the mean, and the sum of ((d - center) / unit_of(center))^2.
struct Summary {
  float count;
  float center;
  float sum;
};

// The squares of large deviations would overflow. No distance is more than `count` times the mean.
__aicore__ inline float unit_of(float mean) { return mean > 1e6F ? mean : 1.0F; }

// A result is (d - center) * gain, and for softmax then exp of that, times `share`.
struct Transform {
  bool is_softmax;
  float center;
  float gain;
  float share;
};

class Statistics {
 public:
  __aicore__ inline explicit Statistics(const Scalars& scalars) : scalars_(scalars) {}

  __aicore__ inline void init(GM_ADDR workspace, const PdistCustomTilingData& tiling) {
    is_softmax_ = tiling.normalization == kSoftmax;
    scale_ = tiling.scale;
    epsilon_ = tiling.epsilon;
    slots_ = global_tensor<float>(workspace + tiling.statistics_at, GetBlockNum() * kBlockFloats);
    copy_ = allocate<float>(GetBlockNum() * kBlockFloats);
  }

  // Overwrites the distances.
  __aicore__ inline void add(const LocalTensor<float>& distances, const Tile& tile) {
    const float first = scalars_.first(distances);
    fill_unused(distances, tile, first);
    merge(is_softmax_ ? weights(distances, tile) : deviations(distances, tile, first));
  }

  // Every core merges the summaries of all, in the same order, and so gets the same bits.
  __aicore__ inline Transform finish(Barrier& barrier) {
    const float mine[kBlockFloats] = {total_.count, total_.center, total_.sum};
    for (int32_t k = 0; k < kBlockFloats; ++k) copy_.SetValue(k, mine[k]);
    fence<HardEvent::S_MTE3>();
    DataCopy(slots_[GetBlockIdx() * kBlockFloats], copy_, kBlockFloats);
    barrier.wait();
    DataCopy(copy_, slots_, GetBlockNum() * kBlockFloats);
    fence<HardEvent::MTE2_S>();
    total_ = {};
    for (int32_t at = 0; at < GetBlockNum() * kBlockFloats; at += kBlockFloats) {
      merge({copy_.GetValue(at), copy_.GetValue(at + 1), copy_.GetValue(at + 2)});
    }
    if (is_softmax_) return {true, total_.center, scale_, 1.0F / total_.sum};
    const float unit = total_.sum > 0 ? unit_of(total_.center) : 1.0F;
    const float deviation =
        scalars_.square_root(total_.sum / total_.count + epsilon_ / unit / unit);
    return {false, total_.center, 1.0F / deviation / unit, 1.0F};
  }

 private:
  __aicore__ inline Summary weights(const LocalTensor<float>& values, const Tile& tile) const {
    const int32_t size = tile.size();
    // With a negative scale, a tile of infinite distances weighs 0 and not NaN.
    const float extreme = scale_ < 0 ? lesser(scalars_.least(values, size), kLargestFloat)
                                     : scalars_.greatest(values, size);
    Adds(values, values, -extreme, size);
    PipeBarrier<PIPE_V>();
    Muls(values, values, scale_, size);
    PipeBarrier<PIPE_V>();
    Exp(values, values, size);
    PipeBarrier<PIPE_V>();
    fill_unused(values, tile, 0.0F);
    return {static_cast<float>(tile.pairs()), extreme, scalars_.sum(values, size)};
  }

  // Measured from the first distance, so that equal distances deviate by exactly 0.
  __aicore__ inline Summary deviations(const LocalTensor<float>& values, const Tile& tile,
                                       float first) const {
    const int32_t size = tile.size();
    Adds(values, values, -first, size);
    PipeBarrier<PIPE_V>();
    const float offset = scalars_.sum(values, size) / static_cast<float>(tile.pairs());
    Adds(values, values, -offset, size);
    PipeBarrier<PIPE_V>();
    fill_unused(values, tile, 0.0F);
    if (const float unit = unit_of(first + offset); unit != 1.0F) {
      Muls(values, values, 1.0F / unit, size);
      PipeBarrier<PIPE_V>();
    }
    Mul(values, values, values, size);
    PipeBarrier<PIPE_V>();
    return {static_cast<float>(tile.pairs()), first + offset, scalars_.sum(values, size)};
  }

  __aicore__ inline void merge(const Summary& part) {
    if (part.count == 0) return;
    const float count = total_.count + part.count;
    const float step = part.center - total_.center;
    if (total_.count == 0) {
      total_ = part;
    } else if (!is_softmax_) {
      // Chan's update: a sum of plain squares would cancel, as distances cluster round their mean.
      const float share = part.count / count;
      const float center = total_.center + step * share;
      const float unit = unit_of(center);
      const float ours = unit_of(total_.center) / unit;
      const float theirs = unit_of(part.center) / unit;
      const float gap = step / unit;
      total_ = {
          count, center,
          total_.sum * ours * ours + part.sum * theirs * theirs + gap * gap * total_.count * share};
    } else if (step * scale_ > 0) {
      total_ = {count, part.center, part.sum + total_.sum * scalars_.exponential(-step * scale_)};
    } else {
      total_ = {count, total_.center, total_.sum + part.sum * scalars_.exponential(step * scale_)};
    }
  }

  const Scalars& scalars_;
  GlobalTensor<float> slots_;
  LocalTensor<float> copy_;
  Summary total_ = {};
  bool is_softmax_ = false;
  float scale_ = 1;
  float epsilon_ = 0;
};

}  // namespace pdist
