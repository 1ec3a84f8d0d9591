#pragma once

#include <cstdint>

namespace Ops::Base {

/// Conversion from float rounds to nearest, and ties to even.
struct fp16_t {
  fp16_t() = default;
  fp16_t(float number);
  operator float() const;

  uint16_t val = 0;
};

struct bfloat16 {
  bfloat16() = default;
  bfloat16(float number);
  operator float() const;

  uint16_t value = 0;
};

}  // namespace Ops::Base
