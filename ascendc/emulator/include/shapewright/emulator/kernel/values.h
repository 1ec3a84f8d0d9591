#pragma once

// What the API's templates reduce their arguments to, so that the emulator proper has none.

#include <cstdint>
#include <type_traits>

#include "shapewright/emulator/kernel/floats.h"

namespace shapewright::emulator::kernel {

/// A line of the user's source. As a default argument, it is the line of the call.
struct Site {
  static constexpr Site here(const char* in = __builtin_FILE(), int at = __builtin_LINE()) {
    return Site(in, at);
  }
  constexpr explicit Site(const char* in = "", int at = 0) : file(in), line(at) {}

  const char* file;
  int line;
};

/// One call of the API.
struct Call {
  const char* name = "";
  Site site = Site();
};

enum class Kind : std::uint8_t { kFloat, kBrain, kSigned, kUnsigned, kOther };

struct Type {
  Kind kind;
  int bytes;
};

template <class T>
constexpr Type type_of() {
  if (std::is_same_v<T, bfloat16_t>) return {Kind::kBrain, 2};
  if (std::is_same_v<T, half> || std::is_floating_point_v<T>) return {Kind::kFloat, sizeof(T)};
  if (!std::is_integral_v<T>) return {Kind::kOther, sizeof(T)};
  return {std::is_signed_v<T> ? Kind::kSigned : Kind::kUnsigned, sizeof(T)};
}

/// The bytes of one element.
struct Scalar {
  Type type = {Kind::kOther, 0};
  std::uint64_t bits = 0;
};

template <class T>
Scalar scalar_of(const T& value) {
  static_assert(sizeof(T) <= 8, "shapewright: a scalar has at most 64 bits");
  Scalar scalar{type_of<T>()};
  __builtin_memcpy(&scalar.bits, &value, sizeof(T));
  return scalar;
}

/// A parameter of type T, which remembers the number it was given, in case that did not fit.
template <class T>
struct Narrow {
  constexpr Narrow() = default;
  template <class U, std::enable_if_t<std::is_convertible_v<U, std::int64_t>, int> = 0>
  constexpr Narrow(U number) : given(static_cast<std::int64_t>(number)) {}

  constexpr operator T() const { return static_cast<T>(given); }
  constexpr Narrow& operator+=(std::int64_t step) { return *this = given + step; }
  constexpr Narrow& operator-=(std::int64_t step) { return *this = given - step; }
  constexpr Narrow& operator*=(std::int64_t factor) { return *this = given * factor; }
  constexpr Narrow& operator/=(std::int64_t divisor) { return *this = T(*this) / divisor; }
  constexpr Narrow& operator++() { return *this += 1; }
  constexpr T operator++(int) { return static_cast<T>(given++); }

  std::int64_t given = 0;
};

/// A Narrow of any type.
struct Parameter {
  constexpr Parameter(std::int64_t number = 0) : given(number), value(number) {}
  template <class T>
  constexpr Parameter(Narrow<T> number) : given(number.given), value(static_cast<T>(number)) {}

  std::int64_t given;
  std::int64_t value;
};

/// A view of the unified buffer.
struct Local {
  /// From 1; 0 for a tensor that was never given memory.
  int region = 0;
  /// Which AllocTensor of that region gave it out.
  std::uint32_t lease = 0;
  std::int64_t address = 0;
  std::int64_t bytes = 0;
};

/// An address in global memory.
using Global = std::uintptr_t;

/// Strides are in blocks of 32 bytes.
struct Operand {
  Local tensor;
  Type type = {Kind::kOther, 0};
  Parameter block_stride = 1;
  Parameter repeat_stride = 8;

  bool exists() const { return type.bytes != 0; }
};

/// The first so many lanes, or a bit for each.
struct Mask {
  template <class U, std::enable_if_t<std::is_convertible_v<U, std::uint64_t>, int> = 0>
  constexpr Mask(U lanes) : low(static_cast<std::uint64_t>(lanes)) {}
  constexpr Mask(const std::uint64_t* words) : words_given(words) {}

  std::uint64_t low = 0;
  /// The second word is read only for 16-bit types, as others often pass an array of one.
  const std::uint64_t* words_given = nullptr;
};

/// Which elements a vector call works on.
struct Lanes {
  enum Form : std::uint8_t { kCount, kMask, kExternalMask };

  Form form;
  /// Of elements for kCount, and otherwise of repeats.
  Parameter count;
  Mask mask = 0;
};

inline Lanes counted(Parameter elements) { return {Lanes::kCount, elements}; }
inline Lanes repeated(Mask mask, Parameter repeats, bool sets_mask = true) {
  return {sets_mask ? Lanes::kMask : Lanes::kExternalMask, repeats, mask};
}

}  // namespace shapewright::emulator::kernel
