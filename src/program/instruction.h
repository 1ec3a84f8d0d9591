#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>

#include "base/checked.h"

namespace shapewright::program {

/// A register that holds no number: after an overflow or a division by zero, or for a size that
/// only a run can tell. It spreads like NaN, except through the side of a choice that is not taken.
inline constexpr std::int64_t kUndefined = kInt64Min;

enum class Opcode : std::uint8_t {
  kSymbol,     // sizes[immediate]
  kConstant,   // immediate
  kAddScaled,  // a + b * immediate
  kMultiply,
  kCopy,
  kFloorDiv,
  kMin,
  kMax,
  kBroadcast,
  kSelect,  // a ? b : c
  // These give 0 or 1.
  kNonNegative,
  kZero,
  kNonZero,
  kAnd,
  kOr,
  // From here on, reals are the bits of a double.
  kToReal,
  kTruncate,
  kRealLess,
  kRound32,
  kRealAdd,
  kRealSub,
  kRealMul,
  kRealDiv,
  kRealMin,
  kRealMax,
  kRealSqrt,
  kRealFloor,
  kRealCeil,
};

/// Instruction i writes register i, and reads only registers before it.
struct Instruction {
  Opcode op = Opcode::kConstant;
  std::uint32_t a = 0;
  std::uint32_t b = 0;
  std::uint32_t c = 0;
  std::int64_t immediate = 0;

  friend bool operator==(const Instruction&, const Instruction&) = default;
};

inline std::int64_t to_bits(double value) {
  // Adding zero turns -0.0, whose bits are kUndefined, into 0.0.
  return std::bit_cast<std::int64_t>(value + 0.0);
}

inline double from_bits(std::int64_t bits) { return std::bit_cast<double>(bits); }

std::int64_t apply_real(Opcode op, std::int64_t a, std::int64_t b);

/// What an instruction other than kSymbol computes from its operands. Unused operands repeat `a`.
inline std::int64_t apply(Opcode op, std::int64_t a, std::int64_t b, std::int64_t c,
                          std::int64_t immediate) {
  switch (op) {
    case Opcode::kConstant:
      return immediate;
    case Opcode::kSelect:
      if (a == kUndefined) return a;
      return a != 0 ? b : c;
    case Opcode::kAnd:
      return a == 0 || b == 0 ? 0 : std::min(a, b);
    case Opcode::kOr:
      return a == 1 || b == 1 ? 1 : std::min(a, b);
    default:
      break;
  }
  if (a == kUndefined || b == kUndefined) return kUndefined;
  std::int64_t result = 0;
  switch (op) {
    case Opcode::kAddScaled:
      return __builtin_mul_overflow(b, immediate, &result) ||
                     __builtin_add_overflow(a, result, &result)
                 ? kUndefined
                 : result;
    case Opcode::kMultiply:
      return __builtin_mul_overflow(a, b, &result) ? kUndefined : result;
    case Opcode::kCopy:
      return a;
    case Opcode::kFloorDiv:
      return b == 0 ? kUndefined : div_down(a, b);
    case Opcode::kMin:
      return std::min(a, b);
    case Opcode::kMax:
      return std::max(a, b);
    case Opcode::kBroadcast:
      // Not max(a, b): an empty axis broadcast against 1 stays empty.
      return a == 1 ? b : a;
    case Opcode::kNonNegative:
      return a >= 0 ? 1 : 0;
    case Opcode::kZero:
      return a == 0 ? 1 : 0;
    case Opcode::kNonZero:
      return a != 0 ? 1 : 0;
    default:
      return apply_real(op, a, b);
  }
}

/// Fills one register per instruction. A symbol beyond `sizes` is undefined.
void run(std::span<const Instruction> code, std::span<const std::int64_t> sizes,
         std::span<std::int64_t> registers);

}  // namespace shapewright::program
