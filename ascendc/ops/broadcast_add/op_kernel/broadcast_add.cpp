// z = alpha * x + beta * y, with broadcasting.

#include "broadcast_add_input.h"
#include "broadcast_add_sum.h"
#include "broadcast_add_tiling.h"
#include "kernel_operator.h"

namespace broadcast {

struct Tile {
  int64_t x_at;
  int64_t y_at;
  int64_t z_at;
  int32_t steps;  // Along the axis that is cut.
};

// Where part k starts, if `total` is cut into `parts` whose sizes differ by at most 1.
__aicore__ inline int64_t part_start(int64_t total, int64_t parts, int64_t k) {
  const int64_t longer = total % parts;
  return k * (total / parts) + (k < longer ? k : longer);
}

__aicore__ inline Tile locate(int64_t index, const BroadcastAddTilingData& tiling) {
  const int64_t length = tiling.dims[tiling.cut];
  const int64_t piece = index % tiling.pieces;
  const int64_t first = part_start(length, tiling.pieces, piece);
  int64_t outer = index / tiling.pieces;
  Tile tile{first * tiling.x.strides[tiling.cut], first * tiling.y.strides[tiling.cut],
            (outer * length + first) * tiling.slice,
            static_cast<int32_t>(part_start(length, tiling.pieces, piece + 1) - first)};
  for (int32_t axis = tiling.cut - 1; axis >= 0; --axis) {
    const int64_t position = outer % tiling.dims[axis];
    outer /= tiling.dims[axis];
    tile.x_at += position * tiling.x.strides[axis];
    tile.y_at += position * tiling.y.strides[axis];
  }
  return tile;
}

template <typename T>
class Kernel {
 public:
  __aicore__ inline void init(GM_ADDR x, GM_ADDR y, GM_ADDR z,
                              const BroadcastAddTilingData& tiling) {
    sum_.init(tiling);
    x_.init(x, tiling.x, tiling, sum_.a, sum_.b);
    y_.init(y, tiling.y, tiling, sum_.a, sum_.b);
    z_.init(z, tiling.size);
    GetTPipePtr()->InitBuffer(results_, 2, tiling.capacity * sizeof(T));
  }

  // The next tile loads while this one is computed.
  __aicore__ inline void run(const BroadcastAddTilingData& tiling) {
    const int64_t begin = part_start(tiling.tiles, GetBlockNum(), GetBlockIdx());
    const int64_t end = part_start(tiling.tiles, GetBlockNum(), GetBlockIdx() + 1);
    Tile next = request(locate(begin, tiling));
    for (int64_t index = begin; index < end; ++index) {
      const Tile tile = next;
      if (index + 1 < end) next = request(locate(index + 1, tiling));
      compute(tile.steps * tiling.slice);
      store(tile.z_at, tile.steps * tiling.slice);
    }
  }

 private:
  __aicore__ inline Tile request(const Tile& tile) {
    x_.request(tile.x_at, tile.steps);
    y_.request(tile.y_at, tile.steps);
    return tile;
  }

  __aicore__ inline void compute(int32_t count) {
    const LocalTensor<T> z = results_.AllocTensor<T>();
    sum_.compute(z, x_, y_, count);
    results_.EnQue(z);
    x_.release();
    y_.release();
  }

  __aicore__ inline void store(int64_t at, int32_t count) {
    LocalTensor<T> z = results_.DeQue<T>();
    z_.store(at, z, count);
    results_.FreeTensor(z);
  }

  Sum sum_;
  Input<T> x_;
  Input<T> y_;
  Memory<T> z_;
  TQue<TPosition::VECOUT, 1> results_;
};

}  // namespace broadcast

extern "C" __global__ __aicore__ void broadcast_add(GM_ADDR x, GM_ADDR y, GM_ADDR z,
                                                    GM_ADDR workspace, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(BroadcastAddTilingData);
  GET_TILING_DATA(data, tiling);
  if (data.size == 0) return;
  AscendC::TPipe pipe;
  broadcast::Kernel<DTYPE_X> kernel;
  kernel.init(x, y, z, data);
  kernel.run(data);
}
