// The baseline: Euclidean distances, with both rows loaded for every pair. The arithmetic is
// vectorised, each row takes one copy, and the cores share the output in groups of eight.

#include "kernel_operator.h"
#include "pair_at_a_time_tiling.h"

using namespace AscendC;

constexpr int32_t kGroup = 8;

template <HardEvent kEvent>
__aicore__ inline void fence() {
  const auto id = static_cast<event_t>(GetTPipePtr()->FetchEventID(kEvent));
  SetFlag<kEvent>(id);
  WaitFlag<kEvent>(id);
}

class Pairs {
 public:
  __aicore__ inline Pairs(GM_ADDR x, GM_ADDR y, const PairAtATimeTilingData& tiling)
      : tiling_(tiling) {
    x_.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x));
    y_.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y));
    const uint32_t row_bytes = tiling.columns * sizeof(float);
    // The gap keeps the two rows out of each other's banks.
    GetTPipePtr()->InitBuffer(firsts_, 1, row_bytes + 256);
    GetTPipePtr()->InitBuffer(seconds_, 1, row_bytes);
    GetTPipePtr()->InitBuffer(terms_, row_bytes);
    GetTPipePtr()->InitBuffer(work_, row_bytes);
    GetTPipePtr()->InitBuffer(results_, 1, kGroup * sizeof(float));
  }

  __aicore__ inline void run() {
    const int64_t groups = (tiling_.pairs + kGroup - 1) / kGroup;
    const int64_t begin = groups * GetBlockIdx() / GetBlockNum() * kGroup;
    const int64_t end = groups * (GetBlockIdx() + 1) / GetBlockNum() * kGroup;
    int64_t i = 0;
    int64_t j = begin + 1;
    for (int64_t at = begin; at < end; at += kGroup) {
      const int32_t count = tiling_.pairs - at < kGroup ? tiling_.pairs - at : kGroup;
      LocalTensor<float> results = results_.AllocTensor<float>();
      for (int32_t k = 0; k < count; ++k, ++j) {
        while (j >= tiling_.rows) j -= tiling_.rows - ++i - 1;
        results.SetValue(k, sum_of_squares(i, j));
      }
      fence<HardEvent::S_V>();
      Sqrt(results, results, count);
      results_.EnQue(results);
      results = results_.DeQue<float>();
      DataCopyPad(y_[at], results, exactly(count));
      results_.FreeTensor(results);
    }
  }

 private:
  __aicore__ inline DataCopyExtParams exactly(int64_t count) const {
    return {1, static_cast<uint32_t>(count * sizeof(float)), 0, 0, 0};
  }

  __aicore__ inline void load(TQue<TPosition::VECIN, 1>& queue, int64_t row) {
    const LocalTensor<float> values = queue.AllocTensor<float>();
    DataCopyPad(values, x_[row * tiling_.columns], exactly(tiling_.columns),
                DataCopyPadExtParams<float>{false, 0, 0, 0});
    queue.EnQue(values);
  }

  __aicore__ inline float sum_of_squares(int64_t i, int64_t j) {
    const auto count = static_cast<int32_t>(tiling_.columns);
    load(firsts_, i);
    load(seconds_, j);
    LocalTensor<float> first = firsts_.DeQue<float>();
    LocalTensor<float> second = seconds_.DeQue<float>();
    const LocalTensor<float> terms = terms_.Get<float>();
    Sub(terms, first, second, count);
    firsts_.FreeTensor(first);
    seconds_.FreeTensor(second);
    PipeBarrier<PIPE_V>();
    Mul(terms, terms, terms, count);
    PipeBarrier<PIPE_V>();
    ReduceSum(terms, terms, work_.Get<float>(), count);
    fence<HardEvent::V_S>();
    return terms.GetValue(0);
  }

  const PairAtATimeTilingData& tiling_;
  GlobalTensor<float> x_;
  GlobalTensor<float> y_;
  TQue<TPosition::VECIN, 1> firsts_;
  TQue<TPosition::VECIN, 1> seconds_;
  TQue<TPosition::VECOUT, 1> results_;
  TBuf<TPosition::VECCALC> terms_;
  TBuf<TPosition::VECCALC> work_;
};

extern "C" __global__ __aicore__ void pair_at_a_time(GM_ADDR x, GM_ADDR y, GM_ADDR workspace,
                                                     GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(PairAtATimeTilingData);
  GET_TILING_DATA(data, tiling);
  TPipe pipe;
  Pairs(x, y, data).run();
}
