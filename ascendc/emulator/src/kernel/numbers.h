#pragma once

// Elements of every dtype, as plain numbers.

#include <cstdint>

#include "shapewright/emulator/kernel/calls.h"

namespace shapewright::emulator::kernel {

constexpr bool operator==(Type a, Type b) { return a.kind == b.kind && a.bytes == b.bytes; }
constexpr bool is_real(Type type) { return type.kind == Kind::kFloat || type.kind == Kind::kBrain; }

/// A set of dtypes.
using Types = std::uint32_t;
constexpr Types set_of(Type type) {
  return type.kind == Kind::kOther
             ? 0
             : 1U << (static_cast<int>(type.kind) * 4 + __builtin_ctz(type.bytes));
}
template <class... T>
constexpr Types kSetOf = (set_of(type_of<T>()) | ...);
constexpr Types kReals = kSetOf<half, float>;

/// Floating dtypes go through float, and the others through int64. Narrowing an integer wraps.
void widen(Type type, const std::uint8_t* bytes, int count, float* into);
void widen(Type type, const std::uint8_t* bytes, int count, std::int64_t* into);
void narrow(Type type, const float* numbers, int count, std::uint8_t* into);
void narrow(Type type, const std::int64_t* numbers, int count, std::uint8_t* into);

template <class Number>
Number number_of(Scalar scalar) {
  Number number{};
  widen(scalar.type, reinterpret_cast<const std::uint8_t*>(&scalar.bits), 1, &number);
  return number;
}

/// One element, as Cast converts it.
void convert(Type from, const std::uint8_t* bytes, Type to, AscendC::RoundMode mode,
             std::uint8_t* into);
/// An atomic copy.
void accumulate(Atomic how, Type type, std::uint8_t* target, const std::uint8_t* source,
                std::int64_t bytes);

/// Unlike std::max and std::min, these pass on a NaN from either side.
template <class Number>
Number larger(Number a, Number b) {
  return a >= b || a != a ? a : b;  // NOLINT(misc-redundant-expression)
}
template <class Number>
Number smaller(Number a, Number b) {
  return a <= b || a != a ? a : b;  // NOLINT(misc-redundant-expression)
}

}  // namespace shapewright::emulator::kernel
