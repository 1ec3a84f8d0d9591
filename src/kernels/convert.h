#pragma once

#include <cstdint>

#include "shapewright/dtype.h"

namespace shapewright {

/// Copies `count` floats of any of the four dtypes, `stride` elements apart, into dense ones of a
/// dtype that is at least as wide.
void widen(const void* from, DType dtype, std::int64_t stride, std::int64_t count, float* to);
void widen(const void* from, DType dtype, std::int64_t stride, std::int64_t count, double* to);

/// Rounds to a float dtype that is at most as wide. Doubles reach a half type through float32.
void narrow(const float* from, std::int64_t count, DType dtype, void* to);
void narrow(const double* from, std::int64_t count, DType dtype, void* to);

}  // namespace shapewright
