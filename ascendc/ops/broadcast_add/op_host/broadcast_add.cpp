#include "broadcast_add_host.h"
#include "register/op_def_registry.h"

namespace ops {

class BroadcastAdd : public OpDef {
 public:
  explicit BroadcastAdd(const char* name) : OpDef(name) {
    for (const char* input : {"x", "y"}) {
      Input(input)
          .ParamType(REQUIRED)
          .DataType({ge::DT_FLOAT16, ge::DT_FLOAT, ge::DT_INT32})
          .Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND})
          .AutoContiguous();
    }
    Output("z")
        .ParamType(REQUIRED)
        .DataType({ge::DT_FLOAT16, ge::DT_FLOAT, ge::DT_INT32})
        .Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND});
    Attr("alpha").AttrType(OPTIONAL).Float(1.0F);
    Attr("beta").AttrType(OPTIONAL).Float(1.0F);
    Attr("align").AttrType(OPTIONAL).String("right");

    SetInferShape(broadcast::infer_shape);
    SetInferShapeRange(broadcast::infer_shape_range);
    SetInferDataType(broadcast::infer_data_type);
    AICore().SetTiling(broadcast::tile);
    AICore().AddConfig("ascend910b");
    AICore().AddConfig("ascend310p");
  }
};

OP_ADD(BroadcastAdd);

}  // namespace ops
