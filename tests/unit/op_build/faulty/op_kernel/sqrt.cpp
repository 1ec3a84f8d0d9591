#include "kernel_operator.h"
#include "sqrt_tiling.h"

using namespace AscendC;

__aicore__ int Dive(volatile int* above) { return Dive(above) + *above; }  // kernel recursion

// Named like a function of the C library, and with no workspace.
extern "C" __global__ __aicore__ void sqrt(GM_ADDR x, GM_ADDR y, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(SqrtTiling);
  GET_TILING_DATA(plan, tiling);
  volatile int numbers[4] = {};
  volatile int* volatile nowhere = nullptr;
  volatile int* volatile first = numbers;
  if (plan.crash) *nowhere = 1;    // kernel crash
  if (plan.overrun) first[4] = 1;  // kernel overrun
  if (plan.recurse) numbers[0] = Dive(numbers);
  while (plan.loop) {
  }

  GlobalTensor<float> source;
  GlobalTensor<float> target;
  source.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x));
  target.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y));
  TPipe pipe;
  TBuf<TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, plan.count * sizeof(float));
  LocalTensor<float> values = buffer.Get<float>();
  DataCopy(values, source, plan.count);
  PipeBarrier<PIPE_ALL>();
  Sqrt(values, values, plan.count);
  PipeBarrier<PIPE_ALL>();
  DataCopy(target, values, plan.count);
}
