#pragma once

#include <optional>
#include <string_view>

#include "shapewright/dtype.h"

namespace shapewright {

/// NumPy's names, and CANN's such as FP16 or DT_FLOAT, in any letter case.
std::optional<DType> parse_typed_dtype(std::string_view typed);

}  // namespace shapewright
