#include "op_common/op_host/util/fp16.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace Ops::Base {

fp16_t::fp16_t(float number) {
  const float size = std::fabs(number);
  int bits = std::isnan(number) ? 0x7E00 : 0x7C00;
  if (size < 65520) {
    // In units of the last place. A carry out of the fraction lands in the exponent.
    const int exponent = size == 0 ? -14 : std::max(std::ilogb(size), -14);
    bits =
        (exponent + 14) * 1024 + static_cast<int>(std::nearbyint(std::ldexp(size, 10 - exponent)));
  }
  val = static_cast<uint16_t>(bits | (std::signbit(number) ? 0x8000 : 0));
}

fp16_t::operator float() const {
  const int exponent = val >> 10 & 31;
  const int fraction = val & 1023;
  float size =
      std::ldexp(static_cast<float>(exponent == 0 ? 2 * fraction : 1024 + fraction), exponent - 25);
  if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
  return (val & 0x8000) != 0 ? -size : size;
}

bfloat16::bfloat16(float number) {
  const auto bits = std::bit_cast<uint32_t>(number);
  value = std::isnan(number) ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

bfloat16::operator float() const { return std::bit_cast<float>(uint32_t{value} << 16); }

}  // namespace Ops::Base
