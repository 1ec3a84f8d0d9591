// The kernel of MyOperator: z = x + y. Every core runs it, each on its own part of the tensors.
//
// The build compiles this file once for each dtype, with DTYPE_X set to the type of the input x.

#include "kernel_operator.h"
#include "my_operator_tiling.h"

template <typename T>
class KernelMyOperator {
 public:
  __aicore__ inline KernelMyOperator() {}

  __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, GM_ADDR z, const MyOperatorTilingData& tiling,
                              AscendC::TPipe* pipe) {
    const uint64_t core = AscendC::GetBlockIdx();
    const uint64_t longerBefore = core < tiling.longerCores ? core : tiling.longerCores;
    begin = core * tiling.coreLength + longerBefore * kBlockLength;
    end = begin + tiling.coreLength + (core < tiling.longerCores ? kBlockLength : 0);
    totalLength = tiling.totalLength;
    tileLength = tiling.tileLength;

    xGm.SetGlobalBuffer((__gm__ T*)x, totalLength);
    yGm.SetGlobalBuffer((__gm__ T*)y, totalLength);
    zGm.SetGlobalBuffer((__gm__ T*)z, totalLength);
    pipe->InitBuffer(inQueueX, kBufferCount, tileLength * sizeof(T));
    pipe->InitBuffer(inQueueY, kBufferCount, tileLength * sizeof(T));
    pipe->InitBuffer(outQueueZ, kBufferCount, tileLength * sizeof(T));
  }

  __aicore__ inline void Process() {
    for (uint64_t offset = begin; offset < end; offset += tileLength) {
      ProcessTile(offset, end - offset < tileLength ? end - offset : tileLength);
    }

    // The last core takes what is left after the last whole block. The 310P has no DataCopyPad to
    // move part of a block, so this moves the block that ends where the tensor ends, and computes
    // a few elements twice. For that, z must not share its memory with x or y.
    const bool isLastCore = AscendC::GetBlockIdx() == AscendC::GetBlockNum() - 1;
    if (!isLastCore || end == totalLength) return;
    const uint32_t count = totalLength < kBlockLength ? totalLength : kBlockLength;
    // Two copies to the same place are not ordered by themselves.
    AscendC::PipeBarrier<PIPE_MTE3>();
    ProcessTile(totalLength - count, count);
  }

 private:
  static constexpr uint32_t kBlockLength = kBlockBytes / sizeof(T);

  __aicore__ inline void ProcessTile(uint64_t offset, uint32_t count) {
    CopyIn(offset, count);
    Compute(count);
    CopyOut(offset, count);
  }

  __aicore__ inline void CopyIn(uint64_t offset, uint32_t count) {
    AscendC::LocalTensor<T> xLocal = inQueueX.AllocTensor<T>();
    AscendC::LocalTensor<T> yLocal = inQueueY.AllocTensor<T>();
    if (count >= kBlockLength) {
      AscendC::DataCopy(xLocal, xGm[offset], count);
      AscendC::DataCopy(yLocal, yGm[offset], count);
    } else {
      // A tensor that is shorter than one block goes element by element.
      for (uint32_t i = 0; i < count; ++i) {
        xLocal.SetValue(i, xGm.GetValue(offset + i));
        yLocal.SetValue(i, yGm.GetValue(offset + i));
      }
      Order<AscendC::HardEvent::S_V>();
    }
    // EnQue and DeQue make the vector unit wait for the copies.
    inQueueX.EnQue(xLocal);
    inQueueY.EnQue(yLocal);
  }

  __aicore__ inline void Compute(uint32_t count) {
    AscendC::LocalTensor<T> xLocal = inQueueX.DeQue<T>();
    AscendC::LocalTensor<T> yLocal = inQueueY.DeQue<T>();
    AscendC::LocalTensor<T> zLocal = outQueueZ.AllocTensor<T>();
    // Your arithmetic goes here. To do without the compiler's automatic synchronisation, put
    // AscendC::PipeBarrier<PIPE_V>() between two calls when one uses the other's result.
    AscendC::Add(zLocal, xLocal, yLocal, count);
    outQueueZ.EnQue(zLocal);
    inQueueX.FreeTensor(xLocal);
    inQueueY.FreeTensor(yLocal);
  }

  __aicore__ inline void CopyOut(uint64_t offset, uint32_t count) {
    AscendC::LocalTensor<T> zLocal = outQueueZ.DeQue<T>();
    if (count >= kBlockLength) {
      AscendC::DataCopy(zGm[offset], zLocal, count);
    } else {
      Order<AscendC::HardEvent::V_S>();
      for (uint32_t i = 0; i < count; ++i) zGm.SetValue(offset + i, zLocal.GetValue(i));
      // SetValue writes to the core's cache.
      AscendC::DataCacheCleanAndInvalid<T, AscendC::CacheLine::ENTIRE_DATA_CACHE>(zGm);
    }
    outQueueZ.FreeTensor(zLocal);
  }

  // Makes one pipe wait for what another has been given: with V_S, the scalar for the vector unit.
  template <AscendC::HardEvent kEvent>
  __aicore__ inline void Order() {
    const event_t id = static_cast<event_t>(GetTPipePtr()->FetchEventID(kEvent));
    AscendC::SetFlag<kEvent>(id);
    AscendC::WaitFlag<kEvent>(id);
  }

  AscendC::TQue<AscendC::TPosition::VECIN, 1> inQueueX;
  AscendC::TQue<AscendC::TPosition::VECIN, 1> inQueueY;
  AscendC::TQue<AscendC::TPosition::VECOUT, 1> outQueueZ;
  AscendC::GlobalTensor<T> xGm;
  AscendC::GlobalTensor<T> yGm;
  AscendC::GlobalTensor<T> zGm;
  // This core's whole blocks, in elements.
  uint64_t begin;
  uint64_t end;
  uint64_t totalLength;
  uint32_t tileLength;
};

// CANN finds the entry by its name. It takes the inputs, the outputs, the workspace and the tiling.
extern "C" __global__ __aicore__ void my_operator(GM_ADDR x, GM_ADDR y, GM_ADDR z,
                                                  GM_ADDR workspace, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(MyOperatorTilingData);
  GET_TILING_DATA(tilingData, tiling);
  AscendC::TPipe pipe;
  KernelMyOperator<DTYPE_X> op;
  op.Init(x, y, z, tilingData, &pipe);
  op.Process();
}
