#include "ops/bounds.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "graph/constant.h"
#include "tensor/dtype.h"
#include "tensor/rounding.h"

namespace shapewright {
namespace {

// A bound this far out descends from kLarge.
constexpr double kHuge = 1e150;

double saturated(double result, double a, double b) {
  if (std::isinf(a) || std::isinf(b) || std::abs(result) < kHuge) return result;
  return std::copysign(kLarge, result);
}

// Every result of an operation that is monotone in each operand.
template <class Operation>
Bounds corners(const Bounds& a, const Bounds& b, const Operation& operation) {
  Bounds result{kInfinity, -kInfinity, a.may_be_nan || b.may_be_nan};
  for (const double x : {a.lo, a.hi}) {
    for (const double y : {b.lo, b.hi}) {
      const double z = saturated(operation(x, y), x, y);
      if (std::isnan(z)) return Bounds::anything();
      result.lo = std::min(result.lo, z);
      result.hi = std::max(result.hi, z);
    }
  }
  result.by_position = a.by_position || b.by_position;
  result.has_mask = a.may_mask() || b.may_mask();
  return result;
}

// A small offset may belong to the unknown term, as in `(mask - 1) * 1e9`, so it does not deepen.
double scaled_level(double level, double factor) {
  constexpr double kSmallOffset = 1000;
  return level < 0 && level > -kSmallOffset ? level * std::min(factor, 1.0) : level * factor;
}

bool says_nothing(double end) { return std::abs(end) >= kHuge && std::isfinite(end); }

bool is_unbounded(const Bounds& a) { return std::isinf(a.lo) || std::isinf(a.hi); }

Bounds stored_as_float(Bounds a, DType dtype) {
  if (dtype == DType::kFloat64) return a;
  const Bounds exact = a;
  for (double* end : {&a.lo, &a.hi}) {
    if (std::abs(*end) < kLarge) *end = rounded_to(dtype, *end);
  }
  if (exact.lo == exact.hi || exact.hi < kLoose) return a;
  if (std::isfinite(exact.lo)) a.lo = std::clamp(a.lo, -kLarge, largest_float(dtype));
  if (std::isfinite(exact.hi)) a.hi = std::min(a.hi, kLarge);
  return a;
}

Bounds stored_as_integer(const Bounds& a, DType dtype) {
  const int bits = bit_width(dtype);
  const double count =
      std::min(std::ldexp(1, is_unsigned(dtype) ? bits : bits - 1), kLargestExactInteger);
  const Bounds held{is_unsigned(dtype) ? 0 : -count, count - 1};
  const Bounds all = bits >= 32 ? Bounds{is_unsigned(dtype) ? 0 : -kLarge} : held;
  const auto fits = [&](double x) {
    return held.may_be(x) || (std::abs(x) == kLarge && all.may_be(x));
  };
  const Bounds whole{std::trunc(a.lo), std::trunc(a.hi), false, 0, a.by_position};
  return !a.may_be_nan && fits(whole.lo) && fits(whole.hi) ? whole : all;
}

Bounds below(const Bounds& a, const Bounds& b, bool or_equal) {
  const bool may_hold = or_equal ? a.lo <= b.hi : a.lo < b.hi;
  const bool may_fail = or_equal ? a.hi > b.lo : a.hi >= b.lo;
  return truth(may_fail || a.may_be_nan || b.may_be_nan, may_hold);
}

Bounds alike(const Bounds& a, const Bounds& b) {
  const bool is_exact = std::abs(a.lo) != kLarge;
  return truth(!(is_exact && a.is_point() && b.is(a.lo)), a.lo <= b.hi && b.lo <= a.hi);
}

}  // namespace

Bounds Bounds::of(double value) { return std::isnan(value) ? anything() : Bounds{value, value}; }

bool Bounds::is_loose() const { return says_nothing(lo) || says_nothing(hi); }

bool Bounds::may_mask() const {
  const auto is_deep = [](double end) {
    return std::abs(end) >= kDeepEnough && !says_nothing(end);
  };
  return has_mask || (!may_be_nan && (is_deep(lo) || is_deep(hi)));
}

double Bounds::top() const { return hi < kLoose || lo == hi ? hi : level; }

Bounds join(const Bounds& a, const Bounds& b) {
  return {std::min(a.lo, b.lo),       std::max(a.hi, b.hi),           a.may_be_nan || b.may_be_nan,
          std::max(a.top(), b.top()), a.by_position || b.by_position, a.may_mask() || b.may_mask()};
}

Bounds operator-(const Bounds& a) {
  return {-a.hi, -a.lo, a.may_be_nan, std::max(-a.level, 0.0), a.by_position, a.has_mask};
}

Bounds operator+(const Bounds& a, const Bounds& b) {
  Bounds sum = corners(a, b, [](double x, double y) { return x + y; });
  if (!sum.may_be_nan) sum.level = std::clamp(a.top() + b.top(), -kLarge, kLarge);
  return sum;
}

Bounds operator*(const Bounds& a, const Bounds& b) {
  if ((a.may_be(0) && is_unbounded(b)) || (b.may_be(0) && is_unbounded(a)))
    return Bounds::anything();
  Bounds product = corners(a, b, [](double x, double y) { return x * y; });
  if (b.is_point() && b.lo > 0 && b.is_finite()) product.level = scaled_level(a.level, b.lo);
  if (a.is_point() && a.lo > 0 && a.is_finite()) product.level = scaled_level(b.level, a.lo);
  return product;
}

Bounds operator/(const Bounds& a, const Bounds& b) {
  if (b.may_be(0)) return Bounds::anything();
  Bounds quotient = corners(a, b, [](double x, double y) { return x / y; });
  if (b.is_point() && b.lo > 0) quotient.level = scaled_level(a.level, 1 / b.lo);
  return quotient;
}

Bounds max(const Bounds& a, const Bounds& b) {
  Bounds result = join(a, b);
  // Runtimes differ on whether NaN or the other operand wins.
  result.lo = std::max(a.may_be_nan ? result.lo : a.lo, b.may_be_nan ? result.lo : b.lo);
  return result;
}

Bounds min(const Bounds& a, const Bounds& b) {
  Bounds result = join(a, b);
  result.hi = std::min(a.may_be_nan ? result.hi : a.hi, b.may_be_nan ? result.hi : b.hi);
  if (!result.may_be_nan) result.level = std::min(a.top(), b.top());
  return result;
}

Bounds abs(const Bounds& a) {
  return {std::max({a.lo, -a.hi, 0.0}), std::max(-a.lo, a.hi), a.may_be_nan, 0, a.by_position};
}

Bounds sum_of(const Bounds& a) {
  if (!a.is_finite()) return Bounds::anything();
  return {a.lo < 0 ? -kLarge : 0, a.hi > 0 ? kLarge : 0};
}

Bounds mixed(const Bounds& a) { return a.is_finite() ? Bounds() : Bounds::anything(); }

Bounds rising(const Bounds& a, double (*function)(double)) {
  const auto at = [&](double x) {
    const double y = function(x);
    return std::abs(x) == kLarge && std::abs(y) >= kHuge ? std::copysign(kLarge, y) : y;
  };
  const Bounds result{at(a.lo), at(a.hi), a.may_be_nan, 0, a.by_position};
  return std::isnan(result.lo) || std::isnan(result.hi) ? Bounds::anything() : result;
}

Bounds apply(Binary what, const Bounds& a, const Bounds& b) {
  switch (what) {
    case Binary::kAdd:
      return a + b;
    case Binary::kSub:
      return a + -b;
    case Binary::kMul:
      return a * b;
    case Binary::kDiv:
      return a / b;
    case Binary::kMod:
    case Binary::kFmod:
      if (b.may_be(0) || !a.is_finite() || !b.is_finite()) return Bounds::anything();
      return a.lo >= 0 && b.lo > 0 ? Bounds{0, std::min(a.hi, b.hi)} : Bounds();
    case Binary::kMin:
    case Binary::kAnd:
      return min(a, b);
    case Binary::kMax:
    case Binary::kOr:
      return max(a, b);
    case Binary::kEqual:
      return alike(a, b);
    case Binary::kLess:
    case Binary::kLessOrEqual:
      return below(a, b, what == Binary::kLessOrEqual);
    case Binary::kGreater:
    case Binary::kGreaterOrEqual:
      return below(b, a, what == Binary::kGreaterOrEqual);
    case Binary::kXor:
      break;
  }
  return Bounds::of(1) + -alike(a, b);
}

Bounds apply(Unary what, const Bounds& a) {
  switch (what) {
    case Unary::kNeg:
      return -a;
    case Unary::kAbs:
      return abs(a);
    case Unary::kSign:
      return rising(a, [](double x) { return x == 0 ? 0 : std::copysign(1, x); });
    case Unary::kRelu:
      return max(a, Bounds::of(0));
    case Unary::kNot:
      return Bounds::of(1) + -a;
    case Unary::kFloor:
      return rising(a, [](double x) { return std::floor(x); });
    case Unary::kCeil:
      return rising(a, [](double x) { return std::ceil(x); });
    case Unary::kRound:
      return rising(a, [](double x) { return std::nearbyint(x); });
    case Unary::kSqrt:
      return rising(a, [](double x) { return std::sqrt(x); });
    case Unary::kReciprocal:
      break;
  }
  return Bounds::of(1) / a;
}

Bounds truth(bool may_be_false, bool may_be_true) {
  return {may_be_false ? 0.0 : 1.0, may_be_true ? 1.0 : 0.0};
}

bool may_be_true(const Bounds& a) { return !a.is(0); }

Bounds stored_as(const Bounds& a, DType dtype) {
  if (dtype == DType::kBool) {
    Bounds result = truth(a.may_be(0), may_be_true(a));
    result.by_position = a.by_position;
    return result;
  }
  if (is_integer(dtype)) return stored_as_integer(a, dtype);
  if (is_readable(dtype)) return stored_as_float(a, dtype);
  return a.is(0) && is_float(dtype) && dtype != DType::kFloat8E8M0Fnu ? a : mixed(a);
}

}  // namespace shapewright
