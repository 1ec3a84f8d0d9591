#pragma once

#include <cstdint>
#include <type_traits>

namespace shapewright::emulator::kernel {

constexpr std::uint32_t bits_of(float value) { return __builtin_bit_cast(std::uint32_t, value); }
constexpr float float_of(std::uint32_t bits) { return __builtin_bit_cast(float, bits); }

/// IEEE binary16. Narrowing rounds to the nearest value, with ties to even.
struct HalfFormat {
  static constexpr float widen(std::uint16_t bits) {
    const std::uint32_t sign = (bits & 0x8000U) << 16;
    const std::uint32_t rest = bits & 0x7FFFU;
    if (rest >= 0x7C00) return float_of(sign | 0x7F800000U | (rest << 13));
    if (rest < 0x0400) return float_of(sign | bits_of(static_cast<float>(rest) * 0x1p-24F));
    return float_of(sign | ((rest << 13) + (112U << 23)));
  }

  static constexpr std::uint16_t narrow(float value) {
    const std::uint32_t sign = (bits_of(value) >> 16) & 0x8000U;
    const std::uint32_t rest = bits_of(value) & 0x7FFFFFFFU;
    if (rest > 0x7F800000U) return sign | 0x7FFFU;
    if (rest >= bits_of(65520.0F)) return sign | 0x7C00U;
    // Floats between 0.5 and 1 are as far apart as subnormal halves, so the sum does the rounding.
    if (rest < bits_of(0x1p-14F)) return sign | (bits_of(float_of(rest) + 0.5F) - bits_of(0.5F));
    return sign | ((rest - (112U << 23) + 0xFFFU + ((rest >> 13) & 1U)) >> 13);
  }
};

/// The upper half of a float, likewise.
struct BrainFormat {
  static constexpr float widen(std::uint16_t bits) { return float_of(std::uint32_t{bits} << 16); }

  static constexpr std::uint16_t narrow(float value) {
    const std::uint32_t bits = bits_of(value);
    if ((bits & 0x7FFFFFFFU) > 0x7F800000U) return 0x7FFF;
    return (bits + 0x7FFFU + ((bits >> 16) & 1U)) >> 16;
  }
};

template <class Format>
struct Float16 {
  Float16() = default;
  template <class T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, int> = 0>
  constexpr Float16(T value) : bits(Format::narrow(static_cast<float>(value))) {}
  template <class Other>
  constexpr explicit Float16(Float16<Other> value) : bits(Format::narrow(value)) {}

  constexpr operator float() const { return Format::widen(bits); }

  std::uint16_t bits;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator.
#define SHAPEWRIGHT_NOT_ON_DEVICE                                                           \
  [[deprecated(                                                                             \
      "shapewright: the device compiler is reported to refuse scalar arithmetic on 16-bit " \
      "floats; convert to float first")]]
#define SHAPEWRIGHT_FLOAT16_ARITHMETIC(op)                                                 \
  template <class F>                                                                       \
  SHAPEWRIGHT_NOT_ON_DEVICE constexpr Float16<F> operator op(Float16<F> a, Float16<F> b) { \
    return static_cast<float>(a) op static_cast<float>(b);                                 \
  }                                                                                        \
  template <class F, class T>                                                              \
  SHAPEWRIGHT_NOT_ON_DEVICE constexpr Float16<F>& operator op## = (Float16<F> & a, T b) {  \
    return a = static_cast<float>(a) op static_cast<float>(b);                             \
  }
#define SHAPEWRIGHT_FLOAT16_COMPARISON(op)                                           \
  template <class F>                                                                 \
  SHAPEWRIGHT_NOT_ON_DEVICE constexpr bool operator op(Float16<F> a, Float16<F> b) { \
    return static_cast<float>(a) op static_cast<float>(b);                           \
  }
// NOLINTEND(bugprone-macro-parentheses)
SHAPEWRIGHT_FLOAT16_ARITHMETIC(+)
SHAPEWRIGHT_FLOAT16_ARITHMETIC(-)
SHAPEWRIGHT_FLOAT16_ARITHMETIC(*)
SHAPEWRIGHT_FLOAT16_ARITHMETIC(/)
SHAPEWRIGHT_FLOAT16_COMPARISON(==)
SHAPEWRIGHT_FLOAT16_COMPARISON(!=)
SHAPEWRIGHT_FLOAT16_COMPARISON(<)
SHAPEWRIGHT_FLOAT16_COMPARISON(<=)
SHAPEWRIGHT_FLOAT16_COMPARISON(>)
SHAPEWRIGHT_FLOAT16_COMPARISON(>=)
#undef SHAPEWRIGHT_FLOAT16_ARITHMETIC
#undef SHAPEWRIGHT_FLOAT16_COMPARISON
#undef SHAPEWRIGHT_NOT_ON_DEVICE

template <class F>
constexpr Float16<F> operator-(Float16<F> value) {
  value.bits ^= 0x8000U;
  return value;
}

}  // namespace shapewright::emulator::kernel

using half = shapewright::emulator::kernel::Float16<shapewright::emulator::kernel::HalfFormat>;
using bfloat16_t =
    shapewright::emulator::kernel::Float16<shapewright::emulator::kernel::BrainFormat>;
using float16_t = half;
using float32_t = float;
