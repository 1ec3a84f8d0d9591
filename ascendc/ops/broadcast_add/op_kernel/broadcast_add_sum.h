// z = alpha * x + beta * y on one tile, for each dtype.
#pragma once

#include "broadcast_add_input.h"
#include "kernel_operator.h"

namespace broadcast {

class Sum {
 public:
  __aicore__ inline void init(const BroadcastAddTilingData& tiling) {
    alpha_ = tiling.x.factor;
    beta_ = tiling.y.factor;
    a = allocate<float>(tiling.capacity);
    b = allocate<float>(tiling.capacity);
    c_ = allocate<float>(tiling.capacity);
  }

  __aicore__ inline void compute(const LocalTensor<float>& z, Input<float>& x, Input<float>& y,
                                 int32_t count) const {
    Muls(z, x.take(a, count), alpha_.value, count);
    PipeBarrier<PIPE_V>();
    add_multiple(z, y.take(b, count), beta_.value, count);
  }

  __aicore__ inline void compute(const LocalTensor<int32_t>& z, Input<int32_t>& x,
                                 Input<int32_t>& y, int32_t count) const {
    const LocalTensor<int32_t> product = c_.ReinterpretCast<int32_t>();
    Muls(z, x.take(a.ReinterpretCast<int32_t>(), count), alpha_.whole, count);
    Muls(product, y.take(b.ReinterpretCast<int32_t>(), count), beta_.whole, count);
    PipeBarrier<PIPE_V>();
    Add(z, z, product, count);
    PipeBarrier<PIPE_V>();
  }

  // Where the terms cancel, even float32's rounding of them is several units of a float16 result.
  // With each factor in two parts all four products are exact, and the large ones cancel first.
  __aicore__ inline void compute(const LocalTensor<half>& z, Input<half>& x, Input<half>& y,
                                 int32_t count) const {
    widen(a, x, count);
    widen(b, y, count);
    Muls(c_, a, alpha_.high, count);
    PipeBarrier<PIPE_V>();
    add_multiple(c_, b, beta_.high, count);
    if (alpha_.high != alpha_.value) add_multiple(c_, a, alpha_.value - alpha_.high, count);
    if (beta_.high != beta_.value) add_multiple(c_, b, beta_.value - beta_.high, count);
    Cast(z, c_, RoundMode::CAST_NONE, count);
    PipeBarrier<PIPE_V>();
  }

  // Free for others to use between calls.
  LocalTensor<float> a;
  LocalTensor<float> b;

 private:
  __aicore__ inline void widen(const LocalTensor<float>& to, Input<half>& input,
                               int32_t count) const {
    Cast(to, input.take(c_.ReinterpretCast<half>(), count), RoundMode::CAST_NONE, count);
    PipeBarrier<PIPE_V>();
  }

  __aicore__ inline void add_multiple(const LocalTensor<float>& total,
                                      const LocalTensor<float>& term, float factor,
                                      int32_t count) const {
    Axpy(total, term, factor, count);
    PipeBarrier<PIPE_V>();
  }

  LocalTensor<float> c_;
  Factor alpha_ = {};
  Factor beta_ = {};
};

}  // namespace broadcast
