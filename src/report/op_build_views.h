#pragma once

#include <string>

#include "opkit/compile/op_build.h"

namespace shapewright::opkit {

std::string to_json(const OpBuild& build);
std::string to_text(const OpBuild& build);

}  // namespace shapewright::opkit
