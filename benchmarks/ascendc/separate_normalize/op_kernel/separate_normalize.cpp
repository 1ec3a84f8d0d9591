// Softmax or layer normalisation of a whole vector, from the fused Pdist's own parts. Standing
// alone, it must read the vector once more for the statistics.

#include "../../../../ascendc/ops/pdist/op_kernel/pdist_custom_normalize.h"
#include "kernel_operator.h"

namespace pdist {

__aicore__ inline Transform measure(const GlobalTensor<float>& x, GM_ADDR workspace,
                                    const PdistCustomTilingData& tiling) {
  Scalars scalars;
  Barrier barrier;
  Statistics statistics(scalars);
  TQue<TPosition::VECIN, 2> queue;
  scalars.init();
  barrier.init(workspace);
  statistics.init(workspace, tiling);
  GetTPipePtr()->InitBuffer(queue, 2, kTilePairs * sizeof(float));

  const auto length = [&](int64_t at) {
    return static_cast<int32_t>(lesser<int64_t>(kTilePairs, tiling.pairs - at));
  };
  const auto request = [&](int64_t at) {
    if (at >= tiling.pairs) return;
    const LocalTensor<float> values = queue.AllocTensor<float>();
    DataCopy(values, x[at], length(at));
    queue.EnQue(values);
  };
  const int64_t stride = GetBlockNum() * kTilePairs;
  request(GetBlockIdx() * kTilePairs);
  for (int64_t at = GetBlockIdx() * kTilePairs; at < tiling.pairs; at += stride) {
    request(at + stride);
    LocalTensor<float> values = queue.DeQue<float>();
    // A tile away from the diagonal, whose runs are all full.
    statistics.add(values, {0, kTileRows, length(at) / kTilePartners, kTilePartners});
    queue.FreeTensor(values);
  }
  return statistics.finish(barrier);
}

}  // namespace pdist

extern "C" __global__ __aicore__ void separate_normalize(GM_ADDR x, GM_ADDR y, GM_ADDR workspace,
                                                         GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
  REGISTER_TILING_DEFAULT(PdistCustomTilingData);
  GET_TILING_DATA(data, tiling);
  AscendC::TPipe pipe;
  const auto values = pdist::global_tensor<float>(x, data.pairs);
  const pdist::Transform transform = pdist::measure(values, workspace, data);
  AscendC::PipeBarrier<PIPE_ALL>();
  pipe.Reset();
  pdist::Normalizer<float> normalizer;
  normalizer.run(pdist::global_tensor<float>(y, data.pairs), values, transform);
}
