// Lets ATC turn the ONNX node Pdist into PdistCustom.

#include <cstdlib>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "graph/operator.h"
#include "register/register.h"

namespace domi {
namespace {

// The parser hands over a node's attributes as JSON, with floats as text.
Status parse_pdist(const ge::Operator& node, ge::Operator& op) {
  float p = 2.0F;
  ge::AscendString text;
  if (node.GetAttr("attribute", text) == ge::GRAPH_SUCCESS) {
    const auto parsed = nlohmann::json::parse(text.GetString(), nullptr, false);
    if (!parsed.is_object()) return FAILED;
    for (const auto& attribute : parsed.value("attribute", nlohmann::json::array())) {
      if (attribute.value("name", "") != "p") continue;
      p = std::strtof(attribute.value("f", "0").c_str(), nullptr);
    }
  }
  op.SetAttr("p", p);
  return SUCCESS;
}

}  // namespace

// ATC looks a node up by its domain, the model's exact opset and its type.
REGISTER_CUSTOM_OP("PdistCustom")
    .FrameworkType(ONNX)
    .OriginOpType(std::vector<ge::AscendString>{
        "shapewright::1::Pdist", "ai.onnx::11::Pdist", "ai.onnx::12::Pdist", "ai.onnx::13::Pdist",
        "ai.onnx::14::Pdist", "ai.onnx::15::Pdist", "ai.onnx::16::Pdist", "ai.onnx::17::Pdist",
        "ai.onnx::18::Pdist"})
    .ParseParamsByOperatorFn(parse_pdist)
    .ImplyType(ImplyType::TVM);

}  // namespace domi
