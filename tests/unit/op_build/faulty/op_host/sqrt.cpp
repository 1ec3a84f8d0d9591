// An operator that goes wrong in the way that its attribute names. Tests find lines by their marks.

#include <cstdio>
#include <cstdlib>
#include <string>

#include "../op_kernel/sqrt_tiling.h"
#include "register/op_def_registry.h"

namespace ops {

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
  const std::string fault = context->GetAttrs()->GetStr(0);
  volatile int* nowhere = nullptr;
  volatile bool forever = true;
  if (fault == "host crash") *nowhere = 1;  // host crash
  if (fault == "host exit") std::exit(7);   // host exit
  if (fault == "host loop") {
    // clang-format off
    while (forever) {}  // host loop
    // clang-format on
  }
  if (fault == "host refusal") return ge::GRAPH_FAILED;
  if (fault == "host chatter") {
    for (int line = 0; line < 20000; ++line) std::printf("line %d\n", line);
  }
  *context->GetOutputShape(0) = *context->GetInputShape(0);
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Tile(gert::TilingContext* context) {
  const std::string fault = context->GetAttrs()->GetStr(0);
  SqrtTiling* tiling = context->GetTilingData<SqrtTiling>();
  tiling->count = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
  tiling->crash = fault == "kernel crash";
  tiling->recurse = fault == "kernel recursion";
  tiling->loop = fault == "kernel loop";
  tiling->overrun = fault == "kernel overrun";
  context->SetBlockDim(1);
  context->GetWorkspaceSizes(1)[0] = 0;
  return ge::GRAPH_SUCCESS;
}

class Sqrt : public OpDef {
 public:
  explicit Sqrt(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    Attr("fault").AttrType(OPTIONAL).String("none");
    SetInferShape(InferShape);
    AICore().SetTiling(Tile).AddConfig("ascend910b");
  }
};

OP_ADD(Sqrt);

}  // namespace ops
