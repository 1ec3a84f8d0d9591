// The p-norm distances between all pairs of rows of x, optionally normalised.

#include "kernel_operator.h"
#include "pdist_custom_distances.h"
#include "pdist_custom_normalize.h"
#include "pdist_custom_statistics.h"
#include "pdist_custom_tiling.h"
#include "pdist_custom_writer.h"

namespace pdist {

// Writes this core's distances to `vector`. If kFused, also gives the way to normalise them.
template <bool kFused, typename T, typename Stored>
__aicore__ inline Transform store_distances(GM_ADDR x, const GlobalTensor<Stored>& vector,
                                            GM_ADDR workspace,
                                            const PdistCustomTilingData& tiling) {
  Scalars scalars;
  Barrier barrier;
  Distances<T> distances(scalars, barrier);
  Statistics statistics(scalars);
  TileWriter<Stored> writer;
  distances.init(x, workspace, tiling);
  scalars.init();
  barrier.init(workspace);
  writer.init(vector, tiling.rows, barrier);
  if constexpr (kFused) statistics.init(workspace, tiling);

  // If the cores divide the columns, all of them help the first with its tiles.
  const int64_t owner = tiling.columns_per_core < tiling.columns ? 0 : GetBlockIdx();
  TileWalk walk(tiling.rows, tiling.starts[owner], tiling.starts[owner + 1]);
  for (Tile tile{}; walk.next(tile);) {
    const LocalTensor<float> values = distances.compute(tile);
    if (owner != GetBlockIdx()) continue;
    writer.write(values, tile);
    if constexpr (kFused) statistics.add(values, tile);
  }
  if constexpr (kFused) return statistics.finish(barrier);
  return {};
}

template <typename T>
__aicore__ inline void run_fused(GM_ADDR x, GM_ADDR y, GM_ADDR workspace,
                                 const PdistCustomTilingData& tiling) {
  const GlobalTensor<float> distances =
      tiling.distances_at < 0 ? global_tensor<float>(y, tiling.pairs)
                              : global_tensor<float>(workspace + tiling.distances_at,
                                                     round_up(tiling.pairs, kBlockFloats));
  const Transform transform = store_distances<true, T>(x, distances, workspace, tiling);
  PipeBarrier<PIPE_ALL>();
  GetTPipePtr()->Reset();
  Normalizer<T> normalizer;
  normalizer.run(global_tensor<T>(y, tiling.pairs), distances, transform);
}

}  // namespace pdist

extern "C" __global__ __aicore__ void pdist_custom(GM_ADDR x, GM_ADDR y, GM_ADDR workspace,
                                                   GM_ADDR tiling) {
#if __CCE_AICORE__ == 220
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);  // The hardware's SyncAll needs this type.
#endif
  REGISTER_TILING_DEFAULT(PdistCustomTilingData);
  GET_TILING_DATA(data, tiling);
  if (data.pairs == 0) return;
  AscendC::TPipe pipe;
  if (TILING_KEY_IS(0)) {
    pdist::store_distances<false, DTYPE_X>(x, pdist::global_tensor<DTYPE_X>(y, data.pairs),
                                           workspace, data);
  } else if (TILING_KEY_IS(1)) {
    pdist::run_fused<DTYPE_X>(x, y, workspace, data);
  }
}
