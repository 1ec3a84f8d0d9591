#pragma once

#include <vector>

#include "shapewright/tensor.h"

namespace shapewright {

/// Float16, bfloat16, float32 or float64.
bool is_plain_float(DType dtype);
/// Of one of those, an integer or a bool.
double number_at(const void* element, DType dtype);
/// The elements of a dense view, for comparing. Any but those and integers are taken byte by byte.
std::vector<double> numbers_of(const TensorView& view);

}  // namespace shapewright
