#include "../op_kernel/plain_add_tiling.h"
#include "register/op_def_registry.h"

namespace {

ge::graphStatus tile(gert::TilingContext* context) {
  const gert::RuntimeAttrs& attributes = *context->GetAttrs();
  auto& tiling = *context->GetTilingData<PlainAddTilingData>();
  tiling.size = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
  tiling.tile = static_cast<int32_t>(*attributes.GetInt(1));
  tiling.buffers = static_cast<int32_t>(*attributes.GetInt(2));
  if (tiling.tile <= 0 || tiling.size % tiling.tile != 0) return ge::GRAPH_FAILED;
  context->SetTilingKey(*attributes.GetBool(3) ? 1 : 0);
  return context->SetBlockDim(static_cast<uint32_t>(*attributes.GetInt(0)));
}

}  // namespace

namespace ops {

class PlainAdd : public OpDef {
 public:
  explicit PlainAdd(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
    Input("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
    Output("z").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
    Attr("cores").AttrType(OPTIONAL).Int(48);
    Attr("tile").AttrType(OPTIONAL).Int(4096);
    Attr("buffers").AttrType(OPTIONAL).Int(1);
    Attr("scalar").AttrType(OPTIONAL).Bool(false);
    AICore().SetTiling(tile).AddConfig("ascend910b");
  }
};

OP_ADD(PlainAdd);

}  // namespace ops
