#pragma once

#include <string>

#include "shapewright/expr.h"

namespace shapewright {

/// "batch=1, seq=128".
std::string dims_text(const Dims& dims);

}  // namespace shapewright
