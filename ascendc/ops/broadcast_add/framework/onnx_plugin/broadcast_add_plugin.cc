// Lets ATC turn the ONNX node BroadcastAdd into the operator of that name.

#include <cstdlib>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "graph/operator.h"
#include "register/register.h"

namespace domi {
namespace {

// The parser hands over a node's attributes as JSON, with floats as text.
Status parse_broadcast_add(const ge::Operator& node, ge::Operator& op) {
  float alpha = 1.0F;
  float beta = 1.0F;
  std::string align = "right";
  ge::AscendString text;
  if (node.GetAttr("attribute", text) == ge::GRAPH_SUCCESS) {
    const auto parsed = nlohmann::json::parse(text.GetString(), nullptr, false);
    if (!parsed.is_object()) return FAILED;
    for (const auto& attribute : parsed.value("attribute", nlohmann::json::array())) {
      const std::string name = attribute.value("name", "");
      if (name == "alpha") alpha = std::strtof(attribute.value("f", "0").c_str(), nullptr);
      if (name == "beta") beta = std::strtof(attribute.value("f", "0").c_str(), nullptr);
      if (name == "align") align = attribute.value("s", "");
    }
  }
  op.SetAttr("alpha", alpha);
  op.SetAttr("beta", beta);
  op.SetAttr("align", align.c_str());
  return SUCCESS;
}

}  // namespace

// ATC looks a node up by its domain, the model's exact opset and its type.
REGISTER_CUSTOM_OP("BroadcastAdd")
    .FrameworkType(ONNX)
    .OriginOpType(std::vector<ge::AscendString>{
        "shapewright::1::BroadcastAdd", "ai.onnx::11::BroadcastAdd", "ai.onnx::12::BroadcastAdd",
        "ai.onnx::13::BroadcastAdd", "ai.onnx::14::BroadcastAdd", "ai.onnx::15::BroadcastAdd",
        "ai.onnx::16::BroadcastAdd", "ai.onnx::17::BroadcastAdd", "ai.onnx::18::BroadcastAdd"})
    .ParseParamsByOperatorFn(parse_broadcast_add)
    .ImplyType(ImplyType::TVM);

}  // namespace domi
