// When the cores divide the columns, each has a partial result for the same tile. These calls
// leave the whole result on every core, so that all take the same branches afterwards.
#pragma once

#include "kernel_operator.h"
#include "pdist_custom_chip.h"

namespace pdist {

class Partials {
 public:
  __aicore__ inline void init(GM_ADDR memory, const PdistCustomTilingData& tiling) {
    slot_ = static_cast<int32_t>(lesser<int64_t>(kTileRows, tiling.rows)) * kTilePartners;
    memory_ = global_tensor<float>(memory, GetBlockNum() * slot_);
    other_ = allocate<float>(slot_);
  }

  // The first core's plain store saves clearing the memory.
  __aicore__ inline void add(const LocalTensor<float>& values, int32_t count, Barrier& barrier) {
    fence<HardEvent::V_MTE3>();
    if (GetBlockIdx() == 0) DataCopy(memory_, values, count);
    barrier.wait();
    if (GetBlockIdx() != 0) {
      SetAtomicAdd<float>();
      DataCopy(memory_, values, count);
      SetAtomicNone();
    }
    barrier.wait();
    DataCopy(values, memory_, count);
    barrier.wait();  // Before the next tile overwrites the memory.
  }

  // A 310P has no atomic maximum, so each core has a slot.
  __aicore__ inline void maximize(const LocalTensor<float>& values, int32_t count,
                                  Barrier& barrier) {
    fence<HardEvent::V_MTE3>();
    DataCopy(memory_[GetBlockIdx() * slot_], values, count);
    barrier.wait();
    for (int64_t core = 0; core < GetBlockNum(); ++core) {
      DataCopy(other_, memory_[core * slot_], count);
      fence<HardEvent::MTE2_V>();
      Max(values, values, other_, count);
      fence<HardEvent::V_MTE2>();
    }
    barrier.wait();
  }

 private:
  GlobalTensor<float> memory_;
  LocalTensor<float> other_;
  int32_t slot_ = 0;
};

}  // namespace pdist
