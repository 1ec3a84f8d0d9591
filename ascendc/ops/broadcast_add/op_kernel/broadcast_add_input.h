// Brings x or y into the buffer, laid out like a tile of z.
#pragma once

#include "broadcast_add_chip.h"
#include "kernel_operator.h"

namespace broadcast {

// A tile needs one contiguous stretch of the input, which Gather then spreads out. All tiles have
// the same pattern, so one table of offsets serves them all, however short the last axis is.
template <typename T>
class Input {
 public:
  // Overwrites `a` and `b`.
  __aicore__ inline void init(GM_ADDR address, const Operand& operand,
                              const BroadcastAddTilingData& tiling, const LocalTensor<float>& a,
                              const LocalTensor<float>& b) {
    memory_.init(address, operand.size);
    GetTPipePtr()->InitBuffer(queue_, 2, tiling.capacity * sizeof(T));
    step_ = static_cast<int32_t>(operand.strides[tiling.cut]);
    for (int32_t axis = tiling.cut + 1; axis < tiling.rank; ++axis) {
      slice_ += static_cast<int32_t>((tiling.dims[axis] - 1) * operand.strides[axis]);
    }
    is_dense_ = step_ == tiling.slice;
    if (!is_dense_) make_offsets(operand, tiling, a, b);
  }

  __aicore__ inline void request(int64_t at, int32_t steps) {
    const LocalTensor<T> stretch = queue_.AllocTensor<T>();
    memory_.load(stretch, at, (steps - 1) * step_ + slice_);
    queue_.EnQue(stretch);
  }

  // The result is `room` or the queue's own buffer, and lasts until release().
  __aicore__ inline LocalTensor<T> take(const LocalTensor<T>& room, int32_t count) {
    taken_ = queue_.DeQue<T>();
    if (is_dense_) return taken_;
    Gather(room, taken_, offsets_.ReinterpretCast<uint32_t>(), 0, count);
    PipeBarrier<PIPE_V>();
    return room;
  }

  __aicore__ inline void release() { queue_.FreeTensor(taken_); }

 private:
  // Element e has taken floor(e / size) steps along an axis with `size` elements to a step. Each
  // moves on by that axis's stride, and undoes a whole lap of the next axis.
  __aicore__ inline void make_offsets(const Operand& operand, const BroadcastAddTilingData& tiling,
                                      const LocalTensor<float>& indices,
                                      const LocalTensor<float>& work) {
    const int32_t count = tiling.capacity;
    const LocalTensor<int32_t> steps = work.ReinterpretCast<int32_t>();
    offsets_ = allocate<int32_t>(count);
    Duplicate(offsets_, 0, count);
    CreateVecIndex(indices, 0.0F, count);
    PipeBarrier<PIPE_V>();
    int64_t size = 1;
    int64_t lap = 0;
    for (int32_t axis = tiling.rank - 1; axis >= tiling.cut; --axis) {
      divide(work, indices, static_cast<int32_t>(size), count);
      const int64_t bytes = (operand.strides[axis] - lap) * static_cast<int64_t>(sizeof(T));
      Muls(steps, steps, static_cast<int32_t>(bytes), count);
      PipeBarrier<PIPE_V>();
      Add(offsets_, offsets_, steps, count);
      PipeBarrier<PIPE_V>();
      size *= tiling.dims[axis];
      lap = tiling.dims[axis] * operand.strides[axis];
    }
  }

  // Leaves floor(index / divisor) as int32, though the vector pipe divides no integers. Adding
  // 1.5 * 2^23 rounds a float to the nearest whole number, which then stands in its low bits.
  __aicore__ inline void divide(const LocalTensor<float>& result, const LocalTensor<float>& indices,
                                int32_t divisor, int32_t count) {
    constexpr float kRounder = 12582912.0F;
    constexpr int32_t kRounderBits = 0x4B400000;
    Adds(result, indices, 0.5F * static_cast<float>(1 - divisor), count);
    PipeBarrier<PIPE_V>();
    Muls(result, result, 1.0F / static_cast<float>(divisor), count);
    PipeBarrier<PIPE_V>();
    Adds(result, result, kRounder, count);
    PipeBarrier<PIPE_V>();
    const LocalTensor<int32_t> bits = result.ReinterpretCast<int32_t>();
    Adds(bits, bits, -kRounderBits, count);
    PipeBarrier<PIPE_V>();
  }

  Memory<T> memory_;
  TQue<TPosition::VECIN, 2> queue_;
  LocalTensor<T> taken_;
  LocalTensor<int32_t> offsets_;
  int32_t step_ = 0;   // The stride of the axis that is cut.
  int32_t slice_ = 1;  // The elements that one step along it needs.
  bool is_dense_ = false;
};

}  // namespace broadcast
