// All that differs between the chips. A 910B copies any number of bytes, and has a barrier across
// cores in hardware. A 310P copies whole blocks of 32 bytes, and its barrier polls global memory.
#pragma once

#include "kernel_operator.h"
#include "pdist_custom_vector.h"

namespace pdist {

template <typename T>
constexpr int32_t kPerBlock = kBlockBytes / sizeof(T);

template <typename T>
__aicore__ inline GlobalTensor<T> global_tensor(GM_ADDR address, int64_t count) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address), count);
  return tensor;
}

// Part of a row-major matrix. In the buffer its rows start `pitch` elements apart, on whole blocks.
struct Window {
  int64_t start;
  int64_t stride;
  int32_t rows;
  int32_t columns;
  int32_t pitch;
};

#if __CCE_AICORE__ == 220

constexpr bool kCopiesWholeBlocks = false;

template <typename T>
__aicore__ inline void load(const LocalTensor<T>& to, const GlobalTensor<T>& from,
                            const Window& window) {
  const DataCopyExtParams copy{
      static_cast<uint16_t>(window.rows), static_cast<uint32_t>(window.columns * sizeof(T)),
      static_cast<uint32_t>((window.stride - window.columns) * sizeof(T)),
      static_cast<uint32_t>((window.pitch - window.columns) / kPerBlock<T>), 0};
  DataCopyPad(to, from[window.start], copy, DataCopyPadExtParams<T>{false, 0, 0, 0});
}

template <typename T>
class Output {
 public:
  __aicore__ inline void init(const GlobalTensor<T>& memory) { memory_ = memory; }

  __aicore__ inline void store(int64_t at, const LocalTensor<T>& from, int32_t count) {
    const DataCopyExtParams copy{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    DataCopyPad(memory_[at], from, copy);
  }

  __aicore__ inline void store_run(int64_t at, const LocalTensor<T>& from, int32_t count) {
    store(at, from, count);
  }

 private:
  GlobalTensor<T> memory_;
};

class Barrier {
 public:
  __aicore__ inline void init(GM_ADDR /*flags*/) {}

  __aicore__ inline void wait() {
    PipeBarrier<PIPE_ALL>();
    if (GetBlockNum() > 1) SyncAll();
  }
};

#else

constexpr bool kCopiesWholeBlocks = true;

// A row's last block may take in the start of the next row, which the arithmetic masks off. At the
// end of the tensor there is nothing to take, so the scalar pipe fetches the last few elements.
template <typename T>
__aicore__ inline void load(const LocalTensor<T>& to, const GlobalTensor<T>& from,
                            const Window& window) {
  for (int32_t r = 0; r < window.rows; ++r) {
    const int64_t at = window.start + r * window.stride;
    int32_t copied = round_up(window.columns, kPerBlock<T>);
    if (at + copied > static_cast<int64_t>(from.GetSize())) copied -= kPerBlock<T>;
    if (copied > 0) DataCopy(to[r * window.pitch], from[at], copied);
    if (copied >= window.columns) continue;
    PipeBarrier<PIPE_ALL>();
    for (int32_t k = copied; k < window.columns; ++k) {
      to.SetValue(r * window.pitch + k, from.GetValue(at + k));
    }
    fence<HardEvent::S_V>();
  }
}

template <typename T>
class Output {
 public:
  __aicore__ inline void init(const GlobalTensor<T>& memory) {
    memory_ = memory;
    size_ = static_cast<int64_t>(memory.GetSize());
    block_ = allocate<T>(kPerBlock<T>);
  }

  // `count` is at least a block, unless the tensor is shorter. A ragged end is written by a block
  // that is moved back, and so repeats some elements.
  __aicore__ inline void store(int64_t at, const LocalTensor<T>& from, int32_t count) {
    if (size_ < kPerBlock<T>) return store_each(at, from, count);
    const int32_t copied = count / kPerBlock<T> * kPerBlock<T>;
    DataCopy(memory_[at], from, copied);
    if (copied < count) store_block(at, from, count - kPerBlock<T>, 0, count);
  }

  // A run may be a single element between those of other cores. So it is added, atomically and
  // with zeros to the end of its block, to memory that has been cleared.
  __aicore__ inline void store_run(int64_t at, const LocalTensor<T>& from, int32_t count) {
    if (size_ < kPerBlock<T>) return store_each(at, from, count);
    int32_t copied = round_up(count, kPerBlock<T>);
    if (at + copied > size_) copied -= kPerBlock<T>;
    PipeBarrier<PIPE_MTE3>();
    SetAtomicAdd<T>();
    if (copied > 0) DataCopy(memory_[at], from, copied);
    if (copied < count) store_block(at, from, size_ - kPerBlock<T> - at, copied, count);
    SetAtomicNone();
  }

 private:
  // Writes the block at `at + offset`, with from[begin, end) where that covers it and else zeros.
  __aicore__ inline void store_block(int64_t at, const LocalTensor<T>& from, int64_t offset,
                                     int32_t begin, int32_t end) {
    PipeBarrier<PIPE_ALL>();
    for (int32_t k = 0; k < kPerBlock<T>; ++k) {
      const int64_t source = offset + k;
      const bool is_data = source >= begin && source < end;
      block_.SetValue(k, is_data ? from.GetValue(source) : static_cast<T>(0.0F));
    }
    fence<HardEvent::S_MTE3>();
    DataCopy(memory_[at + offset], block_, kPerBlock<T>);
  }

  // Scalar stores go through a cache that is not shared. Only one core writes so small a tensor.
  __aicore__ inline void store_each(int64_t at, const LocalTensor<T>& from, int32_t count) {
    PipeBarrier<PIPE_ALL>();
    for (int32_t k = 0; k < count; ++k) memory_.SetValue(at + k, from.GetValue(k));
    DataCacheCleanAndInvalid<T, CacheLine::ENTIRE_DATA_CACHE>(memory_);
    fence<HardEvent::S_V>();
  }

  GlobalTensor<T> memory_;
  LocalTensor<T> block_;
  int64_t size_ = 0;
};

class Barrier {
 public:
  // SyncAll's documentation has every core clear all the flags.
  __aicore__ inline void init(GM_ADDR flags) {
    if (GetBlockNum() == 1) return;
    const auto count = static_cast<int32_t>(GetBlockNum() * kPerBlock<int32_t>);
    flags_ = global_tensor<int32_t>(flags, count);
    copy_ = allocate<int32_t>(count);
    Duplicate(copy_, 0, count);
    fence<HardEvent::V_MTE3>();
    DataCopy(flags_, copy_, count);
  }

  __aicore__ inline void wait() {
    PipeBarrier<PIPE_ALL>();
    if (GetBlockNum() > 1) SyncAll(flags_, copy_);
  }

 private:
  GlobalTensor<int32_t> flags_;
  LocalTensor<int32_t> copy_;
};

#endif

}  // namespace pdist
