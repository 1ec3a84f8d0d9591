// CANN has an operator called Pdist already.

#include "pdist_custom_host.h"
#include "register/op_def_registry.h"

namespace ops {

class PdistCustom : public OpDef {
 public:
  explicit PdistCustom(const char* name) : OpDef(name) {
    Input("x")
        .ParamType(REQUIRED)
        .DataType({ge::DT_FLOAT16, ge::DT_FLOAT})
        .Format({ge::FORMAT_ND, ge::FORMAT_ND})
        .AutoContiguous();
    Output("y")
        .ParamType(REQUIRED)
        .DataType({ge::DT_FLOAT16, ge::DT_FLOAT})
        .Format({ge::FORMAT_ND, ge::FORMAT_ND});
    Attr("p").AttrType(OPTIONAL).Float(2.0F);
    Attr("normalization").AttrType(OPTIONAL).String("none");
    Attr("scale").AttrType(OPTIONAL).Float(1.0F);
    Attr("epsilon").AttrType(OPTIONAL).Float(1e-5F);

    SetInferShape(pdist::infer_shape);
    SetInferShapeRange(pdist::infer_shape_range);
    SetInferDataType(pdist::infer_data_type);
    AICore().SetTiling(pdist::tile);
    AICore().AddConfig("ascend910b");
    AICore().AddConfig("ascend310p");
  }
};

OP_ADD(PdistCustom);

}  // namespace ops
