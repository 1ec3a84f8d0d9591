// Small tools on the vector pipe. Each ends with its own barrier.
#pragma once

#include "kernel_operator.h"
#include "pdist_custom_tiles.h"

namespace pdist {

using namespace AscendC;

constexpr int32_t kLanes = 64;  // Floats in a repeat.
constexpr int32_t kBlockFloats = 8;
constexpr float kLargestFloat = 3.402823466e38F;
constexpr float kLeastNormalFloat = 1.175494351e-38F;

// The second pipe of the event waits for all that the first has been given.
template <HardEvent kEvent>
__aicore__ inline void fence() {
  const auto id = static_cast<event_t>(GetTPipePtr()->FetchEventID(kEvent));
  SetFlag<kEvent>(id);
  WaitFlag<kEvent>(id);
}

template <typename T>
__aicore__ inline LocalTensor<T> allocate(int32_t count) {
  TBuf<TPosition::VECCALC> buffer;
  GetTPipePtr()->InitBuffer(buffer, count * sizeof(T));
  return buffer.Get<T>();
}

template <typename T>
__aicore__ inline void narrow(const LocalTensor<T>& to, const LocalTensor<float>& from,
                              int32_t count) {
  if constexpr (sizeof(T) == sizeof(float)) {
    Muls(to, from, 1.0F, count);
  } else {
    Cast(to, from, RoundMode::CAST_NONE, count);
  }
  PipeBarrier<PIPE_V>();
}

// Fills the ends of a tile's short runs, so that one call can then take the whole tile.
__aicore__ inline void fill_unused(const LocalTensor<float>& values, const Tile& tile,
                                   float value) {
  for (int32_t r = tile.rows - 1; r >= 0 && tile.run_length(r) < kTilePartners; --r) {
    uint64_t mask[2] = {~uint64_t{0} << tile.run_length(r), 0};
    Duplicate(values[r * kTilePartners], value, mask, 1, 1, 8);
  }
  PipeBarrier<PIPE_V>();
}

// Answers that the scalar pipe needs. Each makes it wait for the vector pipe, so ask a few times
// for a tile, and never for a pair.
class Scalars {
 public:
  __aicore__ inline void init() {
    answer_ = allocate<float>(kBlockFloats);
    work_ = allocate<float>(2 * kTilePairs / kLanes);
  }

  __aicore__ inline float first(const LocalTensor<float>& values) const {
    fence<HardEvent::V_S>();
    const float value = values.GetValue(0);
    fence<HardEvent::S_V>();
    return value;
  }

  __aicore__ inline float sum(const LocalTensor<float>& values, int32_t count) const {
    ReduceSum(answer_, values, work_, count);
    return first(answer_);
  }

  __aicore__ inline float greatest(const LocalTensor<float>& values, int32_t count) const {
    ReduceMax(answer_, values, work_, count);
    return first(answer_);
  }

  __aicore__ inline float least(const LocalTensor<float>& values, int32_t count) const {
    ReduceMin(answer_, values, work_, count);
    return first(answer_);
  }

  __aicore__ inline float exponential(float value) const {
    Duplicate(answer_, value, 1);
    PipeBarrier<PIPE_V>();
    Exp(answer_, answer_, 1);
    return first(answer_);
  }

  __aicore__ inline float square_root(float value) const {
    Duplicate(answer_, value, 1);
    PipeBarrier<PIPE_V>();
    Sqrt(answer_, answer_, 1);
    return first(answer_);
  }

 private:
  LocalTensor<float> answer_;
  LocalTensor<float> work_;
};

}  // namespace pdist
