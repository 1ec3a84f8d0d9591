// y = factor * x, with tiling data in the macro style.

#include <algorithm>

#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(ScaleTiling)
TILING_DATA_FIELD_DEF(int64_t, count);
TILING_DATA_FIELD_DEF(int64_t, tileLength);
TILING_DATA_FIELD_DEF(float, factor);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Scale, ScaleTiling)

static ge::graphStatus Tile(gert::TilingContext* context) {
  const int64_t count = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
  const int64_t tileLength = 4096;
  const int64_t tiles = (count + tileLength - 1) / tileLength;
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  context->SetBlockDim(std::clamp<int64_t>(tiles, 1, platform.GetCoreNumAiv()));
  context->GetWorkspaceSizes(1)[0] = 0;

  ScaleTiling tiling;
  tiling.set_count(count);
  tiling.set_tileLength(tileLength);
  tiling.set_factor(*context->GetAttrs()->GetFloat(0));
  gert::TilingData* raw = context->GetRawTilingData();
  tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
  raw->SetDataSize(tiling.GetDataSize());
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = *context->GetInputShape(0);
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus InferDataType(gert::InferDataTypeContext* context) {
  return context->SetOutputDataType(0, context->GetInputDataType(0));
}

class Scale : public OpDef {
 public:
  explicit Scale(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    Attr("factor").AttrType(OPTIONAL).Float(2.0f);
    SetInferShape(InferShape).SetInferDataType(InferDataType);
    AICore().SetTiling(optiling::Tile).AddConfig("ascend910b");
  }
};

OP_ADD(Scale);

}  // namespace ops
