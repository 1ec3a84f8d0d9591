// All that differs between the chips. A 910B copies any number of bytes, and a 310P only whole
// blocks of 32.
#pragma once

#include "broadcast_add_tiling.h"
#include "kernel_operator.h"

namespace broadcast {

using namespace AscendC;

template <typename T>
__aicore__ inline LocalTensor<T> allocate(int32_t count) {
  TBuf<TPosition::VECCALC> buffer;
  GetTPipePtr()->InitBuffer(buffer, count * sizeof(T));
  return buffer.Get<T>();
}

#if __CCE_AICORE__ == 220

template <typename T>
class Memory {
 public:
  __aicore__ inline void init(GM_ADDR address, int64_t size) {
    memory_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address), size);
  }

  __aicore__ inline void load(const LocalTensor<T>& to, int64_t at, int32_t count) {
    DataCopyPad(to, memory_[at], exactly(count), DataCopyPadExtParams<T>{false, 0, 0, 0});
  }

  __aicore__ inline void store(int64_t at, const LocalTensor<T>& from, int32_t count) {
    DataCopyPad(memory_[at], from, exactly(count));
  }

 private:
  __aicore__ inline DataCopyExtParams exactly(int32_t count) const {
    return {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
  }

  GlobalTensor<T> memory_;
};

#else

// The second pipe of the event waits for all that the first has been given.
template <HardEvent kEvent>
__aicore__ inline void fence() {
  const auto id = static_cast<event_t>(GetTPipePtr()->FetchEventID(kEvent));
  SetFlag<kEvent>(id);
  WaitFlag<kEvent>(id);
}

template <typename T>
class Memory {
 public:
  __aicore__ inline void init(GM_ADDR address, int64_t size) {
    memory_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address), size);
    size_ = size;
    block_ = allocate<T>(kPerBlock);
  }

  // The last block may take in more than is wanted. At the end of the tensor there is nothing to
  // take, so the scalar pipe fetches the last few elements.
  __aicore__ inline void load(const LocalTensor<T>& to, int64_t at, int32_t count) {
    int32_t copied = (count + kPerBlock - 1) / kPerBlock * kPerBlock;
    if (at + copied > size_) copied -= kPerBlock;
    if (copied > 0) DataCopy(to, memory_[at], copied);
    if (copied >= count) return;
    PipeBarrier<PIPE_ALL>();
    for (int32_t k = copied; k < count; ++k) to.SetValue(k, memory_.GetValue(at + k));
    fence<HardEvent::S_V>();
  }

  // What follows the tile is another core's. So a ragged end is written by a block that is moved
  // back, and repeats some elements.
  __aicore__ inline void store(int64_t at, const LocalTensor<T>& from, int32_t count) {
    const int32_t copied = count / kPerBlock * kPerBlock;
    if (copied > 0) DataCopy(memory_[at], from, copied);
    if (copied == count) return;
    PipeBarrier<PIPE_ALL>();
    if (copied > 0) {
      const int32_t last = count - kPerBlock;
      for (int32_t k = 0; k < kPerBlock; ++k) block_.SetValue(k, from.GetValue(last + k));
      fence<HardEvent::S_MTE3>();
      DataCopy(memory_[at + last], block_, kPerBlock);
    } else {
      // A tile this short is the whole tensor, so no other core has it in its cache.
      for (int32_t k = 0; k < count; ++k) memory_.SetValue(at + k, from.GetValue(k));
      DataCacheCleanAndInvalid<T, CacheLine::ENTIRE_DATA_CACHE>(memory_);
    }
  }

 private:
  static constexpr int32_t kPerBlock = kBlockBytes / sizeof(T);

  GlobalTensor<T> memory_;
  LocalTensor<T> block_;
  int64_t size_ = 0;
};

#endif

}  // namespace broadcast
