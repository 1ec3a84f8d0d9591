#include <string>
#include <vector>

#include "register/register.h"

namespace domi {

std::vector<ge::AscendString> names() {
  std::vector<ge::AscendString> all;
  for (int opset = 11; opset <= 18; ++opset)
    all.emplace_back(("ai.onnx::" + std::to_string(opset) + "::FindHits").c_str());
  return all;
}

REGISTER_CUSTOM_OP("Hits").FrameworkType(ONNX).OriginOpType(names());

}  // namespace domi
