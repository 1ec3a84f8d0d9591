#pragma once

#include <cstdint>
#include <type_traits>

namespace Ops::Base {

// A divisor of 0 gives the dividend, and an alignment of 0 gives 0.

template <typename T>
constexpr std::enable_if_t<std::is_integral_v<T>, T> CeilDiv(T x, T y) {
  if (y == 0) return x;
  return static_cast<T>(x / y + (x % y != 0 && (x > 0) == (y > 0) ? 1 : 0));
}

/// C++'s division, so it is a floor only where the quotient is not negative.
template <typename T>
constexpr std::enable_if_t<std::is_integral_v<T>, T> FloorDiv(T x, T y) {
  return y == 0 ? x : static_cast<T>(x / y);
}

template <typename T>
constexpr std::enable_if_t<std::is_integral_v<T>, T> CeilAlign(T x, T alignment) {
  return static_cast<T>(CeilDiv(x, alignment) * alignment);
}

template <typename T>
constexpr std::enable_if_t<std::is_integral_v<T>, T> FloorAlign(T x, T alignment) {
  return static_cast<T>(FloorDiv(x, alignment) * alignment);
}

}  // namespace Ops::Base
