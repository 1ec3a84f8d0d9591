#include "../op_kernel/pair_at_a_time_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace {

ge::graphStatus tile(gert::TilingContext* context) {
  const gert::Shape& x = context->GetInputShape(0)->GetStorageShape();
  const int64_t rows = x.GetDim(0);
  if (x.GetDim(1) < 1 || x.GetDim(1) > 8192) return ge::GRAPH_FAILED;  // A row is one copy.
  *context->GetTilingData<PairAtATimeTilingData>() = {rows, x.GetDim(1), rows * (rows - 1) / 2};
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  return context->SetBlockDim(platform.GetCoreNumAiv());
}

}  // namespace

namespace ops {

class PairAtATime : public OpDef {
 public:
  explicit PairAtATime(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    AICore().SetTiling(tile).AddConfig("ascend910b");
  }
};

OP_ADD(PairAtATime);

}  // namespace ops
