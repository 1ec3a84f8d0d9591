#include "ops/arithmetic.h"

#include <cmath>

#include "symbolic/algebra.h"
#include "symbolic/assumption.h"
#include "tensor/dtype.h"

namespace shapewright {
namespace {

using symbolic::as_condition;
using symbolic::Real;

std::optional<Expr> rounded(DType dtype, Real a) {
  if (dtype == DType::kFloat32) return to_float32(a).bits;
  if (dtype == DType::kFloat64) return a.bits;
  // Small whole numbers are exact in both 16-bit formats; other rounding there is not modelled.
  const double number = a.constant().value_or(0.5);
  const bool is_exact = bit_width(dtype) == 16 && number == std::floor(number) &&
                        std::fabs(number) <= (dtype == DType::kFloat16 ? 2048 : 256);
  return is_exact ? std::optional(a.bits) : std::nullopt;
}

Expr accept(OpContext& op, const symbolic::Assuming& result) {
  op.assume(result.assumption);
  return result.value;
}

bool is_nan(Real a) { return std::isnan(a.constant().value_or(0)); }

Condition real_less(OpContext& op, Real a, Real b) {
  return as_condition(accept(op, less(a, b, op.facts())));
}

// A formula has no infinity to give, so a divisor that some size makes 0 is assumed not to be.
bool can_divide_by(OpContext& op, Real divisor) {
  if (divisor.constant()) return divisor.constant() != 0.0;
  const symbolic::Assuming below = less(divisor, Real::of(0), op.facts());
  const symbolic::Assuming above = less(Real::of(0), divisor, op.facts());
  const Condition is_nonzero =
      op.facts().decide(as_condition(below.value) || as_condition(above.value));
  if (is_nonzero.is_false()) return false;
  const bool is_integer_test =
      symbolic::as_atom(above.value, symbolic::Opcode::kRealLess) == nullptr;
  if (is_integer_test && symbolic::origin_of(is_nonzero.value()) == symbolic::Origin::kInput)
    op.assume(is_nonzero);
  return true;
}

std::optional<Expr> compute_real(OpContext& op, Binary what, DType dtype, Real a, Real b) {
  if (is_nan(a) || is_nan(b)) return std::nullopt;
  switch (what) {
    case Binary::kAdd:
      return rounded(dtype, a + b);
    case Binary::kSub:
      return rounded(dtype, a - b);
    case Binary::kMul:
      return rounded(dtype, a * b);
    case Binary::kDiv:
      return can_divide_by(op, b) ? rounded(dtype, a / b) : std::nullopt;
    case Binary::kMin:
      return min(a, b).bits;
    case Binary::kMax:
      return max(a, b).bits;
    case Binary::kEqual:
      return (!real_less(op, a, b) && !real_less(op, b, a)).value();
    case Binary::kLess:
      return real_less(op, a, b).value();
    case Binary::kGreater:
      return real_less(op, b, a).value();
    case Binary::kLessOrEqual:
      return (!real_less(op, b, a)).value();
    case Binary::kGreaterOrEqual:
      return (!real_less(op, a, b)).value();
    default:
      return std::nullopt;
  }
}

Expr truncated_quotient(OpContext& op, Expr a, Expr b) {
  return op.proves(ge(a, 0) && ge(b, 0)) ? floor_div(a, b)
                                         : op.simplify(symbolic::truncating_div(a, b));
}

}  // namespace

Expr to_integer(OpContext& op, Real a) { return accept(op, truncate(a, op.facts())); }

std::optional<Expr> fit(OpContext& op, DType dtype, Expr a) {
  if (dtype == DType::kInt64 || dtype == DType::kBool) return a;
  if (!is_integer(dtype)) return std::nullopt;
  if (dtype == DType::kUint64) return op.proves(ge(a, 0)) ? std::optional(a) : std::nullopt;
  const std::int64_t span = std::int64_t{1} << bit_width(dtype);
  const std::int64_t lowest = is_unsigned(dtype) ? 0 : -span / 2;
  if (!a.is_constant() && bit_width(dtype) == 32 && (lowest < 0 || op.proves(ge(a, 0)))) {
    const Condition fits = op.facts().simplify(ge(a, lowest) && lt(a, lowest + span));
    // The element count of an ordinary tensor must pass; a hash of a size must not.
    if (symbolic::is_generous(fits, 32)) {
      op.assume(fits);
      return a;
    }
  }
  return mod(a - lowest, span) + lowest;
}

std::optional<Expr> compute(OpContext& op, Unary what, DType dtype, Expr a) {
  if (!is_float(dtype)) {
    switch (what) {
      case Unary::kNeg:
        return fit(op, dtype, -a);
      case Unary::kAbs:
        return fit(op, dtype, max(a, -a));
      case Unary::kSign:
        return max(min(a, 1), -1);
      case Unary::kRelu:
        return max(a, 0);
      case Unary::kNot:
        return (!as_condition(a)).value();
      default:
        return std::nullopt;
    }
  }
  const Real x{a};
  const Real zero = Real::of(0);
  if (is_nan(x)) return std::nullopt;
  switch (what) {
    case Unary::kNeg:
      return (zero - x).bits;
    case Unary::kAbs:
      return max(x, zero - x).bits;
    case Unary::kSign:
      return Real::of_integer(real_less(op, zero, x).value() - real_less(op, x, zero).value()).bits;
    case Unary::kRelu:
      return max(x, zero).bits;
    case Unary::kFloor:
      return floor(x).bits;
    case Unary::kCeil:
      return ceil(x).bits;
    case Unary::kRound: {
      // Halves go to the even neighbour. In float64 the two sums below could themselves round.
      if (dtype == DType::kFloat64 && !x.constant()) return std::nullopt;
      if (const std::optional<double> number = x.constant())
        return Real::of(std::nearbyint(*number)).bits;
      const Expr up = to_integer(op, floor(x + Real::of(0.5)));
      const Expr down = to_integer(op, ceil(x - Real::of(0.5)));
      return Real::of_integer(select(eq(mod(up, 2), 0), up, down)).bits;
    }
    case Unary::kSqrt:
      return rounded(dtype, sqrt(x));
    case Unary::kReciprocal:
      return compute_real(op, Binary::kDiv, dtype, Real::of(1), x);
    default:
      return std::nullopt;
  }
}

std::optional<Expr> compute(OpContext& op, Binary what, DType dtype, Expr a, Expr b) {
  if (is_float(dtype)) return compute_real(op, what, dtype, {a}, {b});
  // The top half of uint64 is stored wrapped, and would compare and divide wrongly.
  if (dtype == DType::kUint64 && !op.proves(ge(a, 0) && ge(b, 0))) return std::nullopt;
  if (what == Binary::kDiv || what == Binary::kMod || what == Binary::kFmod) {
    op.require(ne(b, 0), "{} is divided by zero", a);
    if (a == kInt64Min) return std::nullopt;
  }
  switch (what) {
    case Binary::kAdd:
      return fit(op, dtype, a + b);
    case Binary::kSub:
      return fit(op, dtype, a - b);
    case Binary::kMul:
      return fit(op, dtype, a * b);
    case Binary::kDiv:
      return truncated_quotient(op, a, b);
    case Binary::kMod:
      return mod(a, b);
    case Binary::kFmod:
      return a - b * truncated_quotient(op, a, b);
    case Binary::kMin:
      return min(a, b);
    case Binary::kMax:
      return max(a, b);
    case Binary::kEqual:
      return eq(a, b).value();
    case Binary::kLess:
      return lt(a, b).value();
    case Binary::kGreater:
      return gt(a, b).value();
    case Binary::kLessOrEqual:
      return le(a, b).value();
    case Binary::kGreaterOrEqual:
      return ge(a, b).value();
    case Binary::kAnd:
      return (as_condition(a) && as_condition(b)).value();
    case Binary::kOr:
      return (as_condition(a) || as_condition(b)).value();
    case Binary::kXor:
      return select(as_condition(a), (!as_condition(b)).value(), b);
  }
  return std::nullopt;
}

std::optional<Expr> power(OpContext& op, DType dtype, Expr base, DType exponent_dtype,
                          Expr exponent) {
  const std::optional<double> n =
      (is_float(exponent_dtype) ? Real{exponent} : Real::of_integer(exponent)).constant();
  if (!n) return std::nullopt;
  if (is_float(dtype)) {
    // Only powers that every math library rounds the same way.
    if (*n == 0.5) return compute(op, Unary::kSqrt, dtype, base);
    if (*n == 2) return compute(op, Binary::kMul, dtype, base, base);
    return *n == 1 ? std::optional(base) : std::nullopt;
  }
  if (!(*n >= 0 && *n <= (base.is_constant() ? 62 : 8)) || *n != std::floor(*n))
    return std::nullopt;
  return fit(op, dtype, element_count(Shape(static_cast<std::size_t>(*n), base)));
}

std::optional<Expr> choose(DType dtype, Condition condition, Expr if_true, Expr if_false) {
  if (!is_float(dtype) || condition.value().is_constant() || if_true == if_false) {
    return select(condition, if_true, if_false);
  }
  // 1*a + 0*b is exactly a, but only for finite numbers.
  const auto is_finite = [](Expr bits) {
    return std::isfinite(Real{bits}.constant().value_or(NAN));
  };
  if (!is_finite(if_true) || !is_finite(if_false)) return std::nullopt;
  return (Real::of_integer(condition.value()) * Real{if_true} +
          Real::of_integer((!condition).value()) * Real{if_false})
      .bits;
}

std::optional<Expr> convert(OpContext& op, DType from, DType to, Expr a) {
  if (from == to) return a;
  if (!is_readable(from) || !is_readable(to)) return std::nullopt;
  if (from == DType::kUint64 && !op.proves(ge(a, 0))) return std::nullopt;
  if (!is_float(from)) {
    if (to == DType::kBool) return as_condition(a).value();
    return is_float(to) ? rounded(to, Real::of_integer(a)) : fit(op, to, a);
  }
  const Real x{a};
  if (is_float(to)) return rounded(to, x);
  if (is_nan(x)) return std::nullopt;
  if (to == DType::kBool)
    return (real_less(op, x, Real::of(0)) || real_less(op, Real::of(0), x)).value();
  // A float beyond the integer's range has no defined result, so it must not be seen to wrap.
  const Expr whole = to_integer(op, x);
  return fit(op, to, whole) == whole ? std::optional(whole) : std::nullopt;
}

}  // namespace shapewright
