#include "../op_kernel/pdist_custom_tiling.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "pdist_custom_host.h"
#include "pdist_custom_plan.h"
#include "tiling/platform/platform_ascendc.h"

namespace pdist {
namespace {

Norm norm_for(float p) {
  if (p == 0) return kCount;
  if (p == 1) return kManhattan;
  if (p == 2) return kEuclidean;
  return std::isinf(p) ? kChebyshev : kGeneral;
}

// A single-operator call runs no inference, so nothing has checked the tensors yet.
ge::graphStatus check_tensors(const gert::TilingContext& context) {
  if (context.GetInputShape(0) == nullptr || context.GetOutputShape(0) == nullptr) {
    return refuse("x or y is missing");
  }
  const gert::Shape& x = context.GetInputShape(0)->GetStorageShape();
  const gert::Shape& y = context.GetOutputShape(0)->GetStorageShape();
  if (check_shape(x) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;
  if (x.GetDim(0) < 0 || x.GetDim(1) < 0) return refuse("tiling needs the dims of x");
  if (y.GetDimNum() != 1 || y.GetDim(0) != pair_count(x.GetDim(0))) {
    return refuse("y must be [n * (n - 1) / 2] for the n rows of x");
  }
  const ge::DataType dtype = context.GetInputDesc(0)->GetDataType();
  if ((dtype != ge::DT_FLOAT16 && dtype != ge::DT_FLOAT) ||
      context.GetOutputDesc(0)->GetDataType() != dtype) {
    return refuse("x and y must both be float16 or both float32");
  }
  return ge::GRAPH_SUCCESS;
}

PdistCustomTilingData describe(const gert::Shape& x, const Attributes& attributes) {
  PdistCustomTilingData tiling{};
  tiling.rows = x.GetDim(0);
  tiling.columns = x.GetDim(1);
  tiling.pairs = pair_count(tiling.rows);
  tiling.norm = norm_for(attributes.p);
  tiling.p = attributes.p;
  // Finite, since it multiplies a logarithm that may be 0.
  tiling.inverse_p = 1 / std::max(attributes.p, std::numeric_limits<float>::min());
  tiling.normalization = attributes.normalization;
  tiling.scale = attributes.scale;
  tiling.epsilon = attributes.epsilon;
  return tiling;
}

}  // namespace

ge::graphStatus tile(gert::TilingContext* context) {
  Attributes attributes;
  if (check_tensors(*context) != ge::GRAPH_SUCCESS ||
      read_attributes(context->GetAttrs(), attributes) != ge::GRAPH_SUCCESS) {
    return ge::GRAPH_FAILED;
  }
  auto* tiling = context->GetTilingData<PdistCustomTilingData>();
  size_t* workspace = context->GetWorkspaceSizes(1);
  if (tiling == nullptr || workspace == nullptr) return refuse("no room for the tiling data");
  *tiling = describe(context->GetInputShape(0)->GetStorageShape(), attributes);

  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  const bool is_310p = platform.GetSocVersion() == platform_ascendc::SocVersion::ASCEND310P;
  uint64_t buffer_bytes = 0;
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, buffer_bytes);
  const int64_t brcb_scratch = is_310p ? 8 * 1024 : 0;

  const int64_t cores =
      divide_work(*tiling, std::clamp<int64_t>(platform.GetCoreNumAiv(), 1, kMostCores));
  tiling->step_columns = step_columns(*tiling, static_cast<int64_t>(buffer_bytes) - brcb_scratch);
  if (tiling->step_columns == 0) return refuse("the unified buffer is too small");
  const bool is_float32 = context->GetInputDesc(0)->GetDataType() == ge::DT_FLOAT;
  *workspace = platform.GetLibApiWorkSpaceSize() + lay_out_workspace(*tiling, cores, is_float32);

  const bool is_fused = attributes.normalization != kNone;
  context->SetBlockDim(static_cast<uint32_t>(cores));
  context->SetTilingKey(is_fused ? 1 : 0);
  // Cores that wait for each other must all start together.
  if (is_fused || is_310p || tiling->columns_per_core < tiling->columns) {
    context->SetScheduleMode(1);
  }
  return ge::GRAPH_SUCCESS;
}

}  // namespace pdist
