// Tells ATC which ONNX nodes are MyOperator. Without this, it refuses a model that has one.
// `shapewright op test` does not compile this file.

#include <vector>

#include "graph/operator.h"
#include "register/register.h"

namespace domi {
namespace {

// Inputs and outputs are matched by position. If you add attributes, read them here from the JSON
// text that node.GetAttr("attribute", text) gives, and pass them on with op.SetAttr().
Status ParseMyOperator(const ge::Operator& node, ge::Operator& op) { return SUCCESS; }

}  // namespace

// ATC looks a node up by "domain::opset::type", with the model's exact opset. It takes one opset
// import, so a model that also has standard operators must keep this one in their domain.
REGISTER_CUSTOM_OP("MyOperator")
    .FrameworkType(ONNX)
    .OriginOpType(std::vector<ge::AscendString>{
        "ai.onnx::11::MyOperator", "ai.onnx::12::MyOperator", "ai.onnx::13::MyOperator",
        "ai.onnx::14::MyOperator", "ai.onnx::15::MyOperator", "ai.onnx::16::MyOperator",
        "ai.onnx::17::MyOperator", "ai.onnx::18::MyOperator"})
    .ParseParamsByOperatorFn(ParseMyOperator)
    .ImplyType(ImplyType::TVM);

}  // namespace domi
