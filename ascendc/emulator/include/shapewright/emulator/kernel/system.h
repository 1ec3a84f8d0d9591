#pragma once

// The launch, and synchronisation.

#include "shapewright/emulator/kernel/keywords.h"
#include "shapewright/emulator/kernel/tensors.h"

namespace AscendC {

inline int64_t GetBlockIdx() { return emulated::block_index(); }
inline int64_t GetBlockNum() { return emulated::block_count(); }
inline int64_t GetSubBlockIdx() { return 0; }
inline int64_t GetTaskRatio() { return 1; }
inline int64_t GetTaskRation() { return 1; }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }

/// In an operator project the kernel's argument is the user's part already.
inline uint8_t* GetUserWorkspace(uint8_t* /*workspace*/) { return emulated::user_workspace(); }
inline void SetSysWorkspace(uint8_t* /*workspace*/) {}

/// A fence for the compiler alone.
inline void Barrier() {}

inline void InitSocState(SHAPEWRIGHT_SITE) {
  emulated::set_atomic({"InitSocState", site}, emulated::Atomic::kNone, {});
  emulated::set_mask_counts(false);
  emulated::set_mask(~uint64_t{0}, ~uint64_t{0});
}

template <HardEvent event>
void SetFlag(int32_t id, SHAPEWRIGHT_SITE) {
  emulated::set_flag(event, id, site);
}
template <HardEvent event>
void WaitFlag(int32_t id, SHAPEWRIGHT_SITE) {
  emulated::wait_flag(event, id, site);
}
template <pipe_t pipe>
void PipeBarrier(SHAPEWRIGHT_SITE) {
  emulated::pipe_barrier(pipe, site);
}

template <pipe_t from, pipe_t to>
class TQueSync {
 public:
  void SetFlag(TEventID id, SHAPEWRIGHT_SITE) { emulated::set_flag(kEvent, id, site); }
  void WaitFlag(TEventID id, SHAPEWRIGHT_SITE) { emulated::wait_flag(kEvent, id, site); }

 private:
  static constexpr auto kEvent = static_cast<HardEvent>(from * 4 + to);
};

template <bool isAIVOnly = true>
void SyncAll(SHAPEWRIGHT_SITE) {
  emulated::sync_all(site);
}
template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
             int32_t usedCores = 0, SHAPEWRIGHT_SITE) {
  emulated::sync_all(gmWorkspace.view(), ubWorkspace.view(), usedCores, site);
}

}  // namespace AscendC

// The compiler's own spellings, which older kernels use.
inline void pipe_barrier(pipe_t pipe, SHAPEWRIGHT_SITE) {
  AscendC::emulated::pipe_barrier(pipe, site);
}
inline void set_flag(pipe_t from, pipe_t to, int id, SHAPEWRIGHT_SITE) {
  AscendC::emulated::set_flag(static_cast<AscendC::HardEvent>(from * 4 + to), id, site);
}
inline void wait_flag(pipe_t from, pipe_t to, int id, SHAPEWRIGHT_SITE) {
  AscendC::emulated::wait_flag(static_cast<AscendC::HardEvent>(from * 4 + to), id, site);
}
