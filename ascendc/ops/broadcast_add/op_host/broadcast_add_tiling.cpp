#include "../op_kernel/broadcast_add_tiling.h"

#include <algorithm>
#include <cmath>

#include "broadcast_add_host.h"
#include "tiling/platform/platform_ascendc.h"

namespace broadcast {
namespace {

int64_t ceil_div(int64_t a, int64_t b) { return a / b + (a % b == 0 ? 0 : 1); }

bool is_known(const gert::Shape& shape) {
  for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
    if (shape.GetDim(axis) < 0) return false;
  }
  return shape.GetShapeSize() >= 0;  // Negative if it overflows.
}

bool is_int32(float value) {
  return value == std::floor(value) && value >= -2147483648.0F && value < 2147483648.0F;
}

// A single-operator call runs no inference, so nothing has checked the tensors yet.
ge::graphStatus check_tensors(const gert::TilingContext& context, const Attributes& attributes) {
  if (context.GetInputShape(0) == nullptr || context.GetInputShape(1) == nullptr ||
      context.GetOutputShape(0) == nullptr) {
    return refuse("x, y or z is missing");
  }
  const gert::Shape& x = context.GetInputShape(0)->GetOriginShape();
  const gert::Shape& y = context.GetInputShape(1)->GetOriginShape();
  gert::Shape z;
  if (broadcast_shapes(x, y, attributes.align, z) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;
  if (!is_known(x) || !is_known(y) || !is_known(z)) return refuse("a size is unknown or too large");
  if (z != context.GetOutputShape(0)->GetOriginShape()) {
    return refuse("z must have the broadcast shape of x and y");
  }
  const ge::DataType dtype = context.GetInputDesc(0)->GetDataType();
  if ((dtype != ge::DT_FLOAT16 && dtype != ge::DT_FLOAT && dtype != ge::DT_INT32) ||
      context.GetInputDesc(1)->GetDataType() != dtype ||
      context.GetOutputDesc(0)->GetDataType() != dtype) {
    return refuse("x, y and z must have one dtype: float16, float32 or int32");
  }
  if (dtype == ge::DT_INT32 && !(is_int32(attributes.alpha) && is_int32(attributes.beta))) {
    return refuse("int32 tensors need an alpha and a beta that int32 holds");
  }
  return ge::GRAPH_SUCCESS;
}

Factor split_factor(float value) {
  int exponent = 0;
  const float fraction = std::frexp(value, &exponent);
  return {value, std::ldexp(std::trunc(std::ldexp(fraction, 12)), exponent - 12),
          is_int32(value) ? static_cast<int32_t>(value) : 0};
}

// Drops unit axes, and merges neighbours that broadcast alike: [2, 3, 4] + [4] is [6, 4] + [4].
void merge_axes(const gert::Shape& x, const gert::Shape& y, const gert::Shape& z, Align align,
                BroadcastAddTilingData& tiling) {
  int64_t* x_strides = tiling.x.strides;
  int64_t* y_strides = tiling.y.strides;
  int32_t last = -1;
  for (size_t axis = 0; axis < z.GetDimNum(); ++axis) {
    if (z.GetDim(axis) == 1) continue;
    const int64_t x_moves = aligned_dim(x, z.GetDimNum(), align, axis) == 1 ? 0 : 1;
    const int64_t y_moves = aligned_dim(y, z.GetDimNum(), align, axis) == 1 ? 0 : 1;
    if (last < 0 || x_strides[last] != x_moves || y_strides[last] != y_moves) {
      tiling.dims[++last] = 1;
      x_strides[last] = x_moves;
      y_strides[last] = y_moves;
    }
    tiling.dims[last] *= z.GetDim(axis);
  }
  if (last < 0) tiling.dims[0] = x_strides[0] = y_strides[0] = 1;
  tiling.rank = std::max(last + 1, 1);

  for (Operand* operand : {&tiling.x, &tiling.y}) {
    operand->size = 1;
    for (int32_t axis = tiling.rank - 1; axis >= 0; --axis) {
      if (operand->strides[axis] == 0) continue;
      operand->strides[axis] = operand->size;
      operand->size *= tiling.dims[axis];
    }
  }
}

// Tiles have at most `most` elements. As the pieces are even, none has less than a quarter of that
// unless it is all of z, so a 310P can always move a tile's last block back.
void cut_tiles(int64_t most, BroadcastAddTilingData& tiling) {
  int64_t slice = 1;
  int32_t cut = tiling.rank - 1;
  for (; cut > 0 && tiling.dims[cut] <= most / slice; --cut) slice *= tiling.dims[cut];
  tiling.cut = cut;
  tiling.slice = static_cast<int32_t>(slice);
  tiling.pieces = ceil_div(tiling.dims[cut], most / slice);
  tiling.tiles = tiling.size / (tiling.dims[cut] * slice) * tiling.pieces;
  const int64_t longest = ceil_div(tiling.dims[cut], tiling.pieces) * slice;
  tiling.capacity = static_cast<int32_t>(ceil_div(longest, kBlockBytes) * kBlockBytes);
}

// How many elements of a tile fit. Each has two buffers in x, y and z, two offsets and three floats
// to work in. A 310P needs three blocks besides.
int64_t buffer_elements(const platform_ascendc::PlatformAscendC& platform, ge::DataType dtype) {
  uint64_t bytes = 0;
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, bytes);
  const int64_t each = 6 * (dtype == ge::DT_FLOAT16 ? 2 : 4) + 2 * 4 + 3 * 4;
  return (static_cast<int64_t>(bytes) - 3 * kBlockBytes) / each / kBlockBytes * kBlockBytes;
}

}  // namespace

ge::graphStatus tile(gert::TilingContext* context) {
  Attributes attributes;
  if (read_attributes(context->GetAttrs(), attributes) != ge::GRAPH_SUCCESS ||
      check_tensors(*context, attributes) != ge::GRAPH_SUCCESS) {
    return ge::GRAPH_FAILED;
  }
  auto* tiling = context->GetTilingData<BroadcastAddTilingData>();
  size_t* workspace = context->GetWorkspaceSizes(1);
  if (tiling == nullptr || workspace == nullptr) return refuse("no room for the tiling data");
  const gert::Shape& z = context->GetOutputShape(0)->GetOriginShape();
  *workspace = 0;
  *tiling = {};
  tiling->size = z.GetShapeSize();
  if (tiling->size == 0) return context->SetBlockDim(1);

  tiling->x.factor = split_factor(attributes.alpha);
  tiling->y.factor = split_factor(attributes.beta);
  merge_axes(context->GetInputShape(0)->GetOriginShape(),
             context->GetInputShape(1)->GetOriginShape(), z, attributes.align, *tiling);

  // Less than this does not repay starting another core.
  constexpr int64_t kLeastTile = 1024;
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  const int64_t cores = std::max<int64_t>(platform.GetCoreNumAiv(), 1);
  const int64_t fit = buffer_elements(platform, context->GetInputDesc(0)->GetDataType());
  if (fit < kLeastTile) return refuse("the unified buffer is too small");
  const int64_t tiles_per_core = ceil_div(tiling->size, cores * fit);
  cut_tiles(std::max(ceil_div(tiling->size, cores * tiles_per_core), kLeastTile), *tiling);
  return context->SetBlockDim(static_cast<uint32_t>(std::min(tiling->tiles, cores)));
}

}  // namespace broadcast
