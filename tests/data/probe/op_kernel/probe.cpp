// y = scale * x on one core, with faults that an attribute turns on, so that one build has them
// all.

#include "kernel_operator.h"
#include "probe_tiling.h"

using namespace AscendC;

constexpr int64_t kTile = 1024;

template <typename T>
__aicore__ inline void Scale(const LocalTensor<T>& y, const LocalTensor<T>& x,
                             const LocalTensor<float>& wide, float scale, int32_t count) {
  if constexpr (sizeof(T) == sizeof(float)) {
    Muls(y, x, scale, count);
  } else {
    Cast(wide, x, RoundMode::CAST_NONE, count);
    PipeBarrier<PIPE_V>();
    Muls(wide, wide, scale, count);
    PipeBarrier<PIPE_V>();
    Cast(y, wide, RoundMode::CAST_RINT, count);
  }
}

extern "C" __global__ __aicore__ void probe(GM_ADDR x, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace,
                                            GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(ProbeTiling);
  GET_TILING_DATA(plan, tiling);
  using T = DTYPE_X;
  if (plan.fault == Fault::kPrint) printf("the length is %d\n", static_cast<int32_t>(plan.length));
  for (volatile bool spins = plan.fault == Fault::kSpin; spins;) {
  }
  if (plan.fault == Fault::kCrash && plan.length >= 20) __builtin_trap();

  TPipe pipe;
  TQue<TPosition::VECIN, 1> inQueue;
  TQue<TPosition::VECOUT, 1> outQueue;
  TBuf<TPosition::VECCALC> scratch;
  pipe.InitBuffer(inQueue, 2, kTile * sizeof(T));
  pipe.InitBuffer(outQueue, 2, kTile * sizeof(T));
  pipe.InitBuffer(scratch, kTile * sizeof(float));
  GlobalTensor<T> xGm;
  GlobalTensor<T> yGm;
  xGm.SetGlobalBuffer((__gm__ T*)x, plan.length);
  yGm.SetGlobalBuffer((__gm__ T*)y, plan.length);
  for (int64_t start = 0; start < plan.length; start += kTile) {
    const int32_t count = plan.length - start < kTile ? plan.length - start : kTile;
    const DataCopyExtParams bytes{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    LocalTensor<T> in = inQueue.AllocTensor<T>();
    DataCopyPad(in, xGm[start], bytes, DataCopyPadExtParams<T>{});
    inQueue.EnQue(in);
    in = inQueue.DeQue<T>();
    LocalTensor<T> out = outQueue.AllocTensor<T>();
    const bool isWrong =
        plan.fault == Fault::kUnscaled || (plan.fault == Fault::kLate && start > 0);
    Scale(out, in, scratch.Get<float>(), isWrong ? 1.0f : plan.scale, count);
    outQueue.EnQue(out);
    if (plan.fault != Fault::kLeak) inQueue.FreeTensor(in);
    out = outQueue.DeQue<T>();
    DataCopyPad(yGm[start], out, bytes);
    outQueue.FreeTensor(out);
  }
}
