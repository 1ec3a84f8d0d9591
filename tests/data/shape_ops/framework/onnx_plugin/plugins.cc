#include "register/register.h"

namespace domi {

Status copy_stride(const ge::Operator& from, ge::Operator& to) {
  int64_t stride = 2;
  from.GetAttr("stride", stride);
  to.SetAttr("factor", stride);
  return SUCCESS;
}

REGISTER_CUSTOM_OP("RowPairs")
    .FrameworkType(ONNX)
    .OriginOpType({ge::AscendString("ai.onnx::17::Pairs"),
                   // ge::AscendString("ai.onnx::18::Pairs"),
                   ge::AscendString("com.example::1::Pairs")});

REGISTER_CUSTOM_OP("HalfBlend").FrameworkType(ONNX).OriginOpType("ai.onnx::17::HalfBlend");

REGISTER_CUSTOM_OP("StackFrames")
    .FrameworkType(ONNX)
    .OriginOpType("ai.onnx::17::StackFrames")
    .ParseParamsByOperatorFn(copy_stride);

REGISTER_CUSTOM_OP("JoinRows").FrameworkType(TENSORFLOW).OriginOpType("Join");

}  // namespace domi
