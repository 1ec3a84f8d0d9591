#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR work, GM_ADDR tiling) {
  GET_TILING_DATA(plan, tiling);
  GlobalTensor<DTYPE_X> source;
  GlobalTensor<DTYPE_Y> target;
  source.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_X*>(x), plan.count);
  target.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_Y*>(y), plan.count);

  TPipe pipe;
  TQue<TPosition::VECIN, 1> inQueue;
  TQue<TPosition::VECOUT, 1> outQueue;
  pipe.InitBuffer(inQueue, 2, plan.tileLength * sizeof(DTYPE_X));
  pipe.InitBuffer(outQueue, 2, plan.tileLength * sizeof(DTYPE_Y));

  const int64_t step = GetBlockNum() * plan.tileLength;
  for (int64_t start = GetBlockIdx() * plan.tileLength; start < plan.count; start += step) {
    const int32_t length =
        plan.count - start < plan.tileLength ? plan.count - start : plan.tileLength;
    const DataCopyExtParams piece{1, static_cast<uint32_t>(length * sizeof(DTYPE_X)), 0, 0, 0};

    LocalTensor<DTYPE_X> in = inQueue.AllocTensor<DTYPE_X>();
    DataCopyPad(in, source[start], piece, DataCopyPadExtParams<DTYPE_X>{false, 0, 0, 0});
    inQueue.EnQue(in);

    in = inQueue.DeQue<DTYPE_X>();
    LocalTensor<DTYPE_Y> out = outQueue.AllocTensor<DTYPE_Y>();
    Muls(out, in, static_cast<DTYPE_X>(plan.factor), length);
    outQueue.EnQue(out);
    inQueue.FreeTensor(in);

    out = outQueue.DeQue<DTYPE_Y>();
    DataCopyPad(target[start], out, piece);
    outQueue.FreeTensor(out);
  }
}
