// The last pass of the fused variants: from stored float32 distances to y. They may be one tensor.
#pragma once

#include "kernel_operator.h"
#include "pdist_custom_statistics.h"

namespace pdist {

template <typename T>
class Normalizer {
 public:
  __aicore__ inline void run(const GlobalTensor<T>& y, const GlobalTensor<float>& distances,
                             const Transform& transform) {
    constexpr int32_t kChunk = 4096;
    constexpr int32_t kCapacity = kChunk + Chunks::kSlack;
    GetTPipePtr()->InitBuffer(in_, 2, kCapacity * sizeof(float));
    GetTPipePtr()->InitBuffer(out_, 2, kCapacity * sizeof(T));
    output_.init(y);
    const Chunks chunks{static_cast<int64_t>(y.GetSize()), kChunk};
    for (int64_t chunk = GetBlockIdx(); chunk < chunks.count(); chunk += GetBlockNum()) {
      const int32_t count = chunks.length(chunk);
      const LocalTensor<float> values = in_.AllocTensor<float>();
      load(values, distances, {chunks.start(chunk), count, 1, count, kCapacity});
      in_.EnQue(values);
      apply(transform, count);
      LocalTensor<T> results = out_.DeQue<T>();
      output_.store(chunks.start(chunk), results, count);
      out_.FreeTensor(results);
    }
  }

 private:
  __aicore__ inline void apply(const Transform& transform, int32_t count) {
    LocalTensor<float> values = in_.DeQue<float>();
    Adds(values, values, -transform.center, count);
    PipeBarrier<PIPE_V>();
    Muls(values, values, transform.gain, count);
    PipeBarrier<PIPE_V>();
    if (transform.is_softmax) {
      Exp(values, values, count);
      PipeBarrier<PIPE_V>();
      Muls(values, values, transform.share, count);
      PipeBarrier<PIPE_V>();
    }
    const LocalTensor<T> results = out_.AllocTensor<T>();
    narrow(results, values, count);
    out_.EnQue(results);
    in_.FreeTensor(values);
  }

  TQue<TPosition::VECIN, 1> in_;
  TQue<TPosition::VECOUT, 1> out_;
  Output<T> output_;
};

}  // namespace pdist
