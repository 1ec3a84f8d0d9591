#include <cstring>

#include "../../../../ascendc/ops/pdist/op_kernel/pdist_custom_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace {

ge::graphStatus tile(gert::TilingContext* context) {
  auto& tiling = *context->GetTilingData<PdistCustomTilingData>();
  tiling = {};
  tiling.pairs = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
  if (tiling.pairs == 0 || tiling.pairs % pdist::kTilePartners != 0) return ge::GRAPH_FAILED;
  const bool is_softmax = std::strcmp(context->GetAttrs()->GetStr(0), "softmax") == 0;
  tiling.normalization = is_softmax ? pdist::kSoftmax : pdist::kLayerNorm;
  tiling.scale = 1;
  tiling.epsilon = 1e-5F;
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  const uint32_t cores = platform.GetCoreNumAiv();
  *context->GetWorkspaceSizes(1) = platform.GetLibApiWorkSpaceSize() + cores * pdist::kBlockBytes;
  context->SetScheduleMode(1);
  return context->SetBlockDim(cores);
}

}  // namespace

namespace ops {

class SeparateNormalize : public OpDef {
 public:
  explicit SeparateNormalize(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    Attr("normalization").AttrType(OPTIONAL).String("softmax");
    AICore().SetTiling(tile).AddConfig("ascend910b");
  }
};

OP_ADD(SeparateNormalize);

}  // namespace ops
