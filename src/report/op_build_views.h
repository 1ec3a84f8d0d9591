#pragma once

#include <string>

#include "custom/build/op_build.h"

namespace shapewright::custom {

std::string to_json(const OpBuild& build);
std::string to_text(const OpBuild& build);

}  // namespace shapewright::custom
