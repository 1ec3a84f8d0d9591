#pragma once

#include <cstddef>
#include <cstdint>

#include "shapewright/dtype.h"

namespace shapewright::kernels {

/// A coefficient, for float and for integer dtypes.
struct Coefficient {
  double real = 1;
  std::int64_t whole = 1;
};

/// Rows of dense elements, with steps in bytes. `out` is `x`, is `y` or is apart from them.
struct PlaneSum {
  std::byte* out;
  const std::byte* x;
  const std::byte* y;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t out_row;
  std::int64_t x_row;
  std::int64_t y_row;
  /// Each row of `y` is one element.
  bool y_repeats;
  Coefficient alpha;
  Coefficient beta;
};

using AddKernel = void (*)(const PlaneSum& plane);

/// Null for a dtype that has none. `is_plain` says that both coefficients are 1.
AddKernel add_kernel(DType dtype, bool is_plain);

}  // namespace shapewright::kernels
