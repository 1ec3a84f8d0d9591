#pragma once

#include <cstdint>

#include "shapewright/dtype.h"

namespace shapewright {

/// The type with this ONNX number; kUnknown if there is none.
DType dtype_from_onnx(std::int64_t number);
bool is_unsigned(DType dtype);

}  // namespace shapewright
