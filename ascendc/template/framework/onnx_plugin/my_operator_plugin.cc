// Tells ATC which ONNX nodes are MyOperator. Without this, it refuses a model that has one.
// `shapewright op test` does not compile this file.

#include <string>
#include <vector>

#include "graph/operator.h"
#include "register/register.h"

namespace domi {
namespace {

// ATC looks a node up by "domain::opset::type", with the model's exact opset for that domain.
std::vector<ge::AscendString> OnnxNames() {
  std::vector<ge::AscendString> names = {ge::AscendString("custom::1::MyOperator")};
  for (int opset = 11; opset <= 18; ++opset) {
    names.emplace_back(("ai.onnx::" + std::to_string(opset) + "::MyOperator").c_str());
  }
  return names;
}

// Inputs and outputs are matched by position. If you add attributes, read them here from the JSON
// text that node.GetAttr("attribute", text) gives, and pass them on with op.SetAttr().
Status ParseMyOperator(const ge::Operator& node, ge::Operator& op) { return SUCCESS; }

}  // namespace

REGISTER_CUSTOM_OP("MyOperator")
    .FrameworkType(ONNX)
    .OriginOpType(OnnxNames())
    .ParseParamsByOperatorFn(ParseMyOperator)
    .ImplyType(ImplyType::TVM);

}  // namespace domi
