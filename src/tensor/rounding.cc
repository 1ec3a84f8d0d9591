#include "tensor/rounding.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace shapewright {
namespace {

struct FloatFormat {
  int digits;
  int least_exponent;
  double largest;
};

FloatFormat float_format(DType dtype) {
  if (dtype == DType::kFloat16) return {11, -14, 65504};
  if (dtype == DType::kBfloat16) return {8, -126, 0x1.fep127};
  return {24, -126, 0x1.fffffep127};
}

}  // namespace

double largest_float(DType dtype) { return float_format(dtype).largest; }

double rounded_to(DType dtype, double x) {
  if (!std::isfinite(x) || x == 0) return x;
  const FloatFormat format = float_format(dtype);
  const int last_place = std::max(std::ilogb(x), format.least_exponent) - format.digits + 1;
  const double y = std::ldexp(std::nearbyint(std::ldexp(x, -last_place)), last_place);
  return std::abs(y) > format.largest ? std::copysign(std::numeric_limits<double>::infinity(), x)
                                      : y;
}

}  // namespace shapewright
