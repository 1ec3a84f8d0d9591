#include "kernel/numbers.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace shapewright::emulator::kernel {
namespace {

using AscendC::RoundMode;

template <class T, class Number>
void widen_from(const std::uint8_t* bytes, int count, Number* into) {
  for (int at = 0; at < count; ++at) {
    T element;
    std::memcpy(static_cast<void*>(&element), bytes + at * sizeof(T), sizeof(T));
    into[at] = static_cast<Number>(element);  // NOLINT(bugprone-signed-char-misuse)
  }
}

template <class T, class Number>
void narrow_to(const Number* numbers, int count, std::uint8_t* into) {
  for (int at = 0; at < count; ++at) {
    const auto element = static_cast<T>(numbers[at]);
    std::memcpy(into + at * sizeof(T), &element, sizeof(T));
  }
}

long double to_whole(long double value, RoundMode mode) {
  switch (mode) {
    case RoundMode::CAST_FLOOR:
      return std::floor(value);
    case RoundMode::CAST_CEIL:
      return std::ceil(value);
    case RoundMode::CAST_ROUND:
      return std::round(value);
    case RoundMode::CAST_TRUNC:
      return std::trunc(value);
    case RoundMode::CAST_ODD:
      return std::fmod(std::floor(value), 2) != 0 ? std::floor(value) : std::ceil(value);
    default:
      return std::rint(value);
  }
}

// To the nearest value in the direction of `mode` that the floating type has, or beyond its range.
float to_precision(long double value, Type to, RoundMode mode) {
  if (value == 0 || !std::isfinite(value)) return static_cast<float>(value);
  const bool is_half = to == type_of<half>();
  const int digits = is_half ? 11 : to.kind == Kind::kBrain ? 8 : 24;
  const int last_place = std::max(std::ilogb(value), is_half ? -14 : -126) - digits + 1;
  return static_cast<float>(std::ldexp(to_whole(std::ldexp(value, -last_place), mode), last_place));
}

template <class Number>
void accumulate_as(Atomic how, Type type, std::uint8_t* target, const std::uint8_t* source,
                   std::int64_t bytes) {
  for (std::int64_t at = 0; at + type.bytes <= bytes; at += type.bytes) {
    Number a{};
    Number b{};
    widen(type, target + at, 1, &a);
    widen(type, source + at, 1, &b);
    const Number result = how == Atomic::kMax   ? larger(a, b)
                          : how == Atomic::kMin ? smaller(a, b)
                                                : a + b;
    narrow(type, &result, 1, target + at);
  }
}

}  // namespace

void widen(Type type, const std::uint8_t* bytes, int count, float* into) {
  if (type.kind == Kind::kBrain) return widen_from<bfloat16_t>(bytes, count, into);
  if (type.bytes == 2) return widen_from<half>(bytes, count, into);
  if (type.bytes == 8) return widen_from<double>(bytes, count, into);
  std::memcpy(into, bytes, count * sizeof(float));
}

void narrow(Type type, const float* numbers, int count, std::uint8_t* into) {
  if (type.kind == Kind::kBrain) return narrow_to<bfloat16_t>(numbers, count, into);
  if (type.bytes == 2) return narrow_to<half>(numbers, count, into);
  if (type.bytes == 8) return narrow_to<double>(numbers, count, into);
  std::memcpy(into, numbers, count * sizeof(float));
}

void widen(Type type, const std::uint8_t* bytes, int count, std::int64_t* into) {
  const bool is_signed = type.kind == Kind::kSigned;
  switch (type.bytes) {
    case 1:
      return is_signed ? widen_from<std::int8_t>(bytes, count, into)
                       : widen_from<std::uint8_t>(bytes, count, into);
    case 2:
      return is_signed ? widen_from<std::int16_t>(bytes, count, into)
                       : widen_from<std::uint16_t>(bytes, count, into);
    case 4:
      return is_signed ? widen_from<std::int32_t>(bytes, count, into)
                       : widen_from<std::uint32_t>(bytes, count, into);
    default:
      return widen_from<std::int64_t>(bytes, count, into);
  }
}

void narrow(Type type, const std::int64_t* numbers, int count, std::uint8_t* into) {
  switch (type.bytes) {
    case 1:
      return narrow_to<std::uint8_t>(numbers, count, into);
    case 2:
      return narrow_to<std::uint16_t>(numbers, count, into);
    case 4:
      return narrow_to<std::uint32_t>(numbers, count, into);
    default:
      return narrow_to<std::int64_t>(numbers, count, into);
  }
}

void convert(Type from, const std::uint8_t* bytes, Type to, RoundMode mode, std::uint8_t* into) {
  float real = 0;
  std::int64_t whole = 0;
  is_real(from) ? widen(from, bytes, 1, &real) : widen(from, bytes, 1, &whole);
  // A long double holds every int64.
  const long double value = is_real(from) ? real : static_cast<long double>(whole);
  if (is_real(to)) {
    // From float to float it rounds to a whole number, and -0 becomes +0.
    real = from == to ? static_cast<float>(to_whole(value, mode)) + 0.0F
                      : to_precision(value, to, mode);
    return narrow(to, &real, 1, into);
  }
  const int digits = std::min(to.bytes * 8 - (to.kind == Kind::kSigned ? 1 : 0), 63);
  const auto most = static_cast<long double>((std::uint64_t{1} << digits) - 1);
  const long double least = to.kind == Kind::kSigned ? -most - 1 : 0;
  whole = std::isnan(value)
              ? 0
              : static_cast<std::int64_t>(std::clamp(to_whole(value, mode), least, most));
  narrow(to, &whole, 1, into);
}

Scalar cast(Scalar value, Type to, RoundMode mode) {
  Scalar result{to};
  convert(value.type, reinterpret_cast<const std::uint8_t*>(&value.bits), to, mode,
          reinterpret_cast<std::uint8_t*>(&result.bits));
  return result;
}

void accumulate(Atomic how, Type type, std::uint8_t* target, const std::uint8_t* source,
                std::int64_t bytes) {
  is_real(type) ? accumulate_as<float>(how, type, target, source, bytes)
                : accumulate_as<std::int64_t>(how, type, target, source, bytes);
}

}  // namespace shapewright::emulator::kernel
