#include <algorithm>
#include <string>
#include <vector>

#include "../op_kernel/probe_tiling.h"
#include "log/log.h"
#include "register/op_def_registry.h"

namespace {

template <class Context>
std::string fault_of(Context* context) {
  return context->GetAttrs()->GetStr(0);
}

ge::graphStatus tile(gert::TilingContext* context) {
  const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
  const std::string fault = fault_of(context);
  if (fault == "refuses" || (fault == "matrices" && shape.GetDimNum() != 2)) {
    OP_LOGE(context, "x must be a matrix");
    return ge::GRAPH_FAILED;
  }
  for (volatile bool loops = fault == "loops"; loops;) continue;
  const std::vector<std::string> names = {"none",  "late",  "leak",    "spin",
                                          "crash", "print", "unscaled"};
  const auto number = std::find(names.begin(), names.end(), fault) - names.begin();
  *context->GetTilingData<ProbeTiling>() = {shape.GetShapeSize(), *context->GetAttrs()->GetFloat(1),
                                            static_cast<Fault>(number)};
  context->SetBlockDim(1);
  context->GetWorkspaceSizes(1)[0] = 0;
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus infer_shape(gert::InferShapeContext* context) {
  const gert::Shape& x = *context->GetInputShape(0);
  const std::string fault = fault_of(context);
  if (fault == "static" && x.GetDimNum() > 0 && x.GetDim(0) < 0) return ge::GRAPH_FAILED;
  if (fault == "unset") return ge::GRAPH_SUCCESS;
  *context->GetOutputShape(0) = fault == "flattens" ? gert::Shape({x.GetShapeSize()}) : x;
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus infer_dtype(gert::InferDataTypeContext* context) {
  const bool is_wrong = fault_of(context) == "integer";
  return context->SetOutputDataType(0, is_wrong ? ge::DT_INT32 : context->GetInputDataType(0));
}

ge::graphStatus infer_range(gert::InferShapeRangeContext* context) {
  const auto& x = *context->GetInputShapeRange(0);
  auto& y = *context->GetOutputShapeRange(0);
  if (fault_of(context) == "unset") return ge::GRAPH_SUCCESS;
  *y.GetMin() = *x.GetMin();
  *y.GetMax() = fault_of(context) == "narrow" ? *x.GetMin() : *x.GetMax();
  return ge::GRAPH_SUCCESS;
}

}  // namespace

namespace ops {

class Probe : public OpDef {
 public:
  explicit Probe(const char* name) : OpDef(name) {
    const std::vector<ge::DataType> dtypes = {ge::DT_FLOAT, ge::DT_BF16};
    const std::vector<ge::Format> formats = {ge::FORMAT_ND, ge::FORMAT_ND};
    Input("x").ParamType(REQUIRED).DataType(dtypes).Format(formats);
    Input("bias").ParamType(OPTIONAL).DataType(dtypes).Format(formats);
    Output("y").ParamType(REQUIRED).DataType(dtypes).Format(formats);
    Attr("fault").AttrType(OPTIONAL).String("none");
    Attr("scale").AttrType(OPTIONAL).Float(2.0f);
    Attr("axes").AttrType(OPTIONAL).ListInt({});
    SetInferShape(infer_shape).SetInferShapeRange(infer_range).SetInferDataType(infer_dtype);
    AICore().SetTiling(tile);
    AICore().AddConfig("ascend910b");
  }
};

OP_ADD(Probe);

}  // namespace ops
