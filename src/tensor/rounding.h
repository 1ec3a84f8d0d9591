#pragma once

#include "shapewright/dtype.h"

namespace shapewright {

/// Of float16, bfloat16 or float32.
double largest_float(DType dtype);
/// The nearest number that one of those holds; infinite beyond the largest.
double rounded_to(DType dtype, double x);

}  // namespace shapewright
