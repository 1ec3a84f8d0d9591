#pragma once

// Scalar helpers and type traits.

#include <limits>
#include <type_traits>

#include "shapewright/emulator/kernel/calls.h"

namespace AscendC {

template <class T>
float ToFloat(const T& value) {
  return static_cast<float>(value);
}
inline bfloat16_t ToBfloat16(float value) { return value; }
inline float Cast(const bfloat16_t& value) { return value; }
inline bfloat16_t Cast(const float& value) { return value; }

template <class From, class To, RoundMode mode>
To ScalarCast(From value) {
  const emulated::Scalar result =
      emulated::cast(emulated::scalar_of(value), emulated::type_of<To>(), mode);
  To into;
  __builtin_memcpy(static_cast<void*>(&into), &result.bits, sizeof(To));
  return into;
}
template <class From, class To, RoundMode mode>
To Cast(From value) {
  return ScalarCast<From, To, mode>(value);
}

constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b == 0 ? 0 : (a + b - 1) / b; }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return b == 0 ? 0 : (a + b - 1) / b; }
constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return Ceil(a, b); }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return Ceil(a, b) * b; }

template <class T, class U>
struct IsSameType : std::is_same<T, U> {};
template <bool condition, class T, class U>
struct Conditional : std::conditional<condition, T, U> {};

namespace Std {

using std::bool_constant;
using std::conditional;
using std::conditional_t;
using std::enable_if;
using std::enable_if_t;
using std::false_type;
using std::integral_constant;
using std::is_integral;
using std::is_integral_v;
using std::is_same;
using std::is_same_v;
using std::true_type;

template <class T>
constexpr T min(T a, T b) {
  return b < a ? b : a;
}
template <class T>
constexpr T max(T a, T b) {
  return a < b ? b : a;
}

}  // namespace Std
}  // namespace AscendC

// The device compiler has these built in. As templates they give way to the C library's.
template <class T, class U>
constexpr std::common_type_t<T, U> min(T a, U b) {
  return AscendC::Std::min<std::common_type_t<T, U>>(a, b);
}
template <class T, class U>
constexpr std::common_type_t<T, U> max(T a, U b) {
  return AscendC::Std::max<std::common_type_t<T, U>>(a, b);
}
template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
constexpr T abs(T value) {
  return value < 0 ? -value : value;
}
template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
T sqrt(T value) {
  return static_cast<T>(__builtin_sqrt(static_cast<double>(value)));
}
