#include "../../../../ascendc/ops/pdist/op_host/pdist_custom_plan.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace {

ge::graphStatus tile(gert::TilingContext* context) {
  const gert::Shape& x = context->GetInputShape(0)->GetStorageShape();
  auto& tiling = *context->GetTilingData<PdistCustomTilingData>();
  tiling = {};
  tiling.rows = x.GetDim(0);
  tiling.columns = x.GetDim(1);
  tiling.pairs = tiling.rows * (tiling.rows - 1) / 2;
  if (tiling.columns == 0 || tiling.columns % 256 != 0) return ge::GRAPH_FAILED;
  const uint32_t cores =
      platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
  pdist::Work(tiling.rows).divide(cores, tiling.starts);
  return context->SetBlockDim(cores);
}

}  // namespace

namespace ops {

class HalfPdist : public OpDef {
 public:
  explicit HalfPdist(const char* name) : OpDef(name) {
    Input("x")
        .ParamType(REQUIRED)
        .DataType({ge::DT_FLOAT16, ge::DT_FLOAT16})
        .Format({ge::FORMAT_ND, ge::FORMAT_ND});
    Output("y")
        .ParamType(REQUIRED)
        .DataType({ge::DT_FLOAT16, ge::DT_FLOAT})
        .Format({ge::FORMAT_ND, ge::FORMAT_ND});
    AICore().SetTiling(tile).AddConfig("ascend910b");
  }
};

OP_ADD(HalfPdist);

}  // namespace ops
