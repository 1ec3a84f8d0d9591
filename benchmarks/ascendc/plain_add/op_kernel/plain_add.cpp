// The Add for which the vendor has published times, in its five variants.

#include "kernel_operator.h"
#include "plain_add_tiling.h"

using namespace AscendC;

template <bool kScalar>
__aicore__ inline void add_tile(const LocalTensor<half>& z, const LocalTensor<half>& x,
                                const LocalTensor<half>& y, int32_t count) {
  if constexpr (kScalar) {
    SetFlag<HardEvent::MTE2_S>(EVENT_ID0);
    WaitFlag<HardEvent::MTE2_S>(EVENT_ID0);
    SetFlag<HardEvent::MTE3_S>(EVENT_ID0);
    WaitFlag<HardEvent::MTE3_S>(EVENT_ID0);
    for (int32_t k = 0; k < count; ++k) {
      const float sum = static_cast<float>(x.GetValue(k)) + static_cast<float>(y.GetValue(k));
      z.SetValue(k, static_cast<half>(sum));
    }
    SetFlag<HardEvent::S_V>(EVENT_ID0);
    WaitFlag<HardEvent::S_V>(EVENT_ID0);
  } else {
    Add(z, x, y, count);
  }
}

template <bool kScalar>
__aicore__ inline void add_share(GM_ADDR x, GM_ADDR y, GM_ADDR z,
                                 const PlainAddTilingData& tiling) {
  GlobalTensor<half> all_x;
  GlobalTensor<half> all_y;
  GlobalTensor<half> all_z;
  all_x.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(x));
  all_y.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(y));
  all_z.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(z));
  TPipe pipe;
  TQue<TPosition::VECIN, 1> xs;
  TQue<TPosition::VECIN, 1> ys;
  TQue<TPosition::VECOUT, 1> zs;
  pipe.InitBuffer(xs, tiling.buffers, tiling.tile * sizeof(half));
  pipe.InitBuffer(ys, tiling.buffers, tiling.tile * sizeof(half));
  pipe.InitBuffer(zs, tiling.buffers, tiling.tile * sizeof(half));

  const int64_t tiles = tiling.size / tiling.tile;
  const int64_t end = tiles * (GetBlockIdx() + 1) / GetBlockNum();
  for (int64_t tile = tiles * GetBlockIdx() / GetBlockNum(); tile < end; ++tile) {
    LocalTensor<half> tile_x = xs.AllocTensor<half>();
    LocalTensor<half> tile_y = ys.AllocTensor<half>();
    DataCopy(tile_x, all_x[tile * tiling.tile], tiling.tile);
    DataCopy(tile_y, all_y[tile * tiling.tile], tiling.tile);
    xs.EnQue(tile_x);
    ys.EnQue(tile_y);

    tile_x = xs.DeQue<half>();
    tile_y = ys.DeQue<half>();
    LocalTensor<half> tile_z = zs.AllocTensor<half>();
    add_tile<kScalar>(tile_z, tile_x, tile_y, tiling.tile);
    zs.EnQue(tile_z);
    xs.FreeTensor(tile_x);
    ys.FreeTensor(tile_y);

    tile_z = zs.DeQue<half>();
    DataCopy(all_z[tile * tiling.tile], tile_z, tiling.tile);
    zs.FreeTensor(tile_z);
  }
}

extern "C" __global__ __aicore__ void plain_add(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace,
                                                GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(PlainAddTilingData);
  GET_TILING_DATA(data, tiling);
  if (TILING_KEY_IS(0)) {
    add_share<false>(x, y, z, data);
  } else if (TILING_KEY_IS(1)) {
    add_share<true>(x, y, z, data);
  }
}
