#include "symbolic/interval.h"

#include <algorithm>

namespace shapewright::symbolic {
namespace {

using program::Opcode;

bool is_infinite(std::int64_t x) { return x == kInt64Min || x == kInt64Max; }

std::int64_t saturated_product(std::int64_t a, std::int64_t b) {
  if (a == 0 || b == 0) return 0;
  std::int64_t result = 0;
  if (!is_infinite(a) && !is_infinite(b) && !__builtin_mul_overflow(a, b, &result)) return result;
  return (a < 0) == (b < 0) ? kInt64Max : kInt64Min;
}

std::int64_t saturated_sum(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  if (!__builtin_add_overflow(a, b, &result)) return result;
  return a > 0 ? kInt64Max : kInt64Min;
}

// A lower bound that saturated upwards is still a bound, but must not read as infinite.
Interval finite_inside(Interval x) {
  return {std::min(x.lo, kInt64Max - 1), std::max(x.hi, kInt64Min + 1)};
}

// Where the divisor is 0 the quotient does not exist, so 0 is left out of it.
Interval quotient(Interval a, Interval b, bool real) {
  if (b.lo < 0) return {};
  if (real && b.lo == 0) return a.lo >= 0 ? Interval{0, kInt64Max} : Interval{};
  const std::int64_t least = std::max<std::int64_t>(b.lo, 1);
  const std::int64_t most = std::max(b.hi, least);
  const auto upper = real ? div_up : div_down;
  return {a.has_lo() ? div_down(a.lo, a.lo < 0 ? least : most) : a.lo,
          a.has_hi() ? upper(a.hi, a.hi < 0 ? most : least) : a.hi};
}

// Rounding never passes a number that the format holds exactly, such as an integer up to 2^24.
Interval rounded(Interval x) {
  constexpr std::int64_t kExact = std::int64_t{1} << 24;
  return {x.lo < -kExact ? kInt64Min : std::min(x.lo, kExact),
          x.hi > kExact ? kInt64Max : std::max(x.hi, -kExact)};
}

Interval extreme_of(std::span<const Interval> operands, bool largest) {
  Interval result = operands[0];
  for (const Interval x : operands) {
    result = largest ? Interval{std::max(result.lo, x.lo), std::max(result.hi, x.hi)}
                     : Interval{std::min(result.lo, x.lo), std::min(result.hi, x.hi)};
  }
  return result;
}

}  // namespace

Interval operator+(Interval a, Interval b) {
  return finite_inside({a.has_lo() && b.has_lo() ? saturated_sum(a.lo, b.lo) : kInt64Min,
                        a.has_hi() && b.has_hi() ? saturated_sum(a.hi, b.hi) : kInt64Max});
}

Interval operator*(Interval a, Interval b) {
  const auto [lo, hi] = std::minmax({saturated_product(a.lo, b.lo), saturated_product(a.lo, b.hi),
                                     saturated_product(a.hi, b.lo), saturated_product(a.hi, b.hi)});
  return finite_inside({lo, hi});
}

Interval intersect(Interval a, Interval b) { return {std::max(a.lo, b.lo), std::min(a.hi, b.hi)}; }

Interval hull(Interval a, Interval b) { return {std::min(a.lo, b.lo), std::max(a.hi, b.hi)}; }

Interval range_after(Opcode op, std::span<const Interval> operands) {
  switch (op) {
    case Opcode::kCopy:
    case Opcode::kTruncate:
    case Opcode::kRealFloor:
    case Opcode::kRealCeil:
      return operands[0];
    case Opcode::kFloorDiv:
      return quotient(operands[0], operands[1], false);
    case Opcode::kMin:
    case Opcode::kRealMin:
      return extreme_of(operands, false);
    case Opcode::kMax:
    case Opcode::kRealMax:
      return extreme_of(operands, true);
    case Opcode::kBroadcast: {
      Interval result = operands[0];
      for (const Interval x : operands) result = hull(result, x);
      return result;
    }
    case Opcode::kSelect:
      return hull(operands[1], operands[2]);
    case Opcode::kToReal:
    case Opcode::kRound32:
      return rounded(operands[0]);
    case Opcode::kRealAdd:
      return rounded(operands[0] + operands[1]);
    case Opcode::kRealSub:
      return rounded(operands[0] + operands[1] * Interval{-1, -1});
    case Opcode::kRealMul:
      return rounded(operands[0] * operands[1]);
    case Opcode::kRealDiv:
      return rounded(quotient(operands[0], operands[1], true));
    case Opcode::kRealSqrt:
      return {operands[0].lo >= 1 ? 1 : 0, std::max<std::int64_t>(operands[0].hi, 1)};
    default:
      return {0, 1};
  }
}

}  // namespace shapewright::symbolic
