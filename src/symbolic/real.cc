#include "symbolic/real.h"

#include <bit>
#include <cmath>

#include "symbolic/algebra.h"
#include "symbolic/assumption.h"

namespace shapewright::symbolic {
namespace {

constexpr std::int64_t kExactInFloat32 = std::int64_t{1} << 24;
constexpr std::int64_t kExactInFloat64 = std::int64_t{1} << 53;
// A scale that needs more, such as the float nearest to 0.7, is not treated as a fraction.
constexpr std::int64_t kMaxDenominator = 256;
constexpr std::int64_t kOrdinarySize = 512;

Real step(Opcode op, Real a) { return {make_atom(op, {a.bits})}; }

Real step(Opcode op, Real a, Real b) { return {make_atom(op, {a.bits, b.bits})}; }

bool is_whole(Real a) {
  const Atom* atom = as_atom(a.bits);
  if (atom == nullptr) return false;
  if (atom->op == Opcode::kRound32) return is_whole({atom->args[0]});
  return atom->op == Opcode::kToReal || atom->op == Opcode::kRealFloor ||
         atom->op == Opcode::kRealCeil;
}

/// numerator / denominator, with a positive denominator.
struct Fraction {
  Expr numerator;
  Expr denominator = 1;
  /// The float is this fraction. If not, it is the nearest float, close enough to have the same
  /// floor and ceiling but good for no further arithmetic.
  bool is_exact = true;
};

/// Reads float steps as fractions, gathering the limits within which that is right.
class FractionReader {
 public:
  explicit FractionReader(Facts& facts) : facts_(facts) {}

  Condition assumption() const { return assumption_; }

  std::optional<Fraction> read(Real a) {
    if (const std::optional<double> number = a.constant()) return read_number(*number);
    const Atom* atom = as_atom(a.bits);
    if (atom == nullptr || atom->op == Opcode::kCopy) return std::nullopt;
    if (atom->op == Opcode::kToReal) return within({atom->args[0]}, kExactInFloat64);
    const std::optional<Fraction> x = read({atom->args[0]});
    if (!x) return std::nullopt;
    switch (atom->op) {
      case Opcode::kRound32:
        // A quotient that is not whole is at least 1/denominator from one that is; rounding cannot
        // bridge that while the numerator is below 2^23.
        return within(*x, x->is_exact ? kExactInFloat32 : kExactInFloat32 / 2 - 1);
      case Opcode::kRealFloor:
        return Fraction{floor_div(x->numerator, x->denominator)};
      case Opcode::kRealCeil:
        return Fraction{ceil_div(x->numerator, x->denominator)};
      case Opcode::kRealSqrt:
        return std::nullopt;
      default:
        break;
    }
    const std::optional<Fraction> y = x->is_exact ? read({atom->args[1]}) : std::nullopt;
    return y && y->is_exact ? combine(atom->op, *x, *y) : std::nullopt;
  }

 private:
  static std::optional<Fraction> read_number(double number) {
    for (std::int64_t denominator = 1; denominator <= kMaxDenominator; denominator *= 2) {
      const double scaled = number * static_cast<double>(denominator);
      if (scaled == std::floor(scaled) && std::fabs(scaled) <= 0x1p24) {
        return Fraction{static_cast<std::int64_t>(scaled), denominator};
      }
    }
    return std::nullopt;
  }

  std::optional<Fraction> combine(Opcode op, const Fraction& x, const Fraction& y) {
    const Expr left = x.numerator * y.denominator;
    const Expr right = y.numerator * x.denominator;
    Fraction result{.denominator = x.denominator * y.denominator};
    if (op == Opcode::kRealAdd) result.numerator = left + right;
    if (op == Opcode::kRealSub) result.numerator = left - right;
    if (op == Opcode::kRealMul) result.numerator = x.numerator * y.numerator;
    if (op == Opcode::kRealMin) result.numerator = min(left, right);
    if (op == Opcode::kRealMax) result.numerator = max(left, right);
    if (op == Opcode::kRealDiv) {
      const std::int64_t sign = facts_.proves(gt(right, 0)) ? 1 : -1;
      if (!facts_.proves(gt(right * sign, 0))) return std::nullopt;
      result = {left * sign, right * sign};
    }
    if (const auto whole = divide_exactly(result.numerator, result.denominator)) result = {*whole};
    const std::int64_t denominator = result.denominator.constant().value_or(0);
    result.is_exact = std::has_single_bit(static_cast<std::uint64_t>(denominator));
    return within(result, kExactInFloat64 / 2);
  }

  std::optional<Fraction> within(const Fraction& x, std::int64_t limit) {
    // A power of two in the numerator goes into the exponent and costs no digits.
    const std::int64_t content = content_of(x.numerator) | offset_of(x.numerator);
    const auto zeros = std::countr_zero(static_cast<std::uint64_t>(content));
    const Expr digits =
        x.is_exact && zeros < 32 ? scale_down(x.numerator, std::int64_t{1} << zeros) : x.numerator;
    const Condition fits = facts_.simplify(le(digits, limit) && ge(digits, -limit));
    // Formulas that hold only for some data would be a guess.
    if (origin_of(fits.value()) != Origin::kInput || !is_generous(fits, kOrdinarySize))
      return std::nullopt;
    assumption_ = assumption_ && fits;
    return x;
  }

  Facts& facts_;
  Condition assumption_;
};

}  // namespace

Real Real::of(double value) { return {program::to_bits(value)}; }

Real Real::of_integer(Expr value) {
  if (const std::optional<std::int64_t> number = value.constant()) {
    return of(static_cast<double>(*number));
  }
  return {make_atom(Opcode::kToReal, {value})};
}

std::optional<double> Real::constant() const {
  return bits.is_constant() ? std::optional(program::from_bits(offset_of(bits))) : std::nullopt;
}

Real operator+(Real a, Real b) { return b.constant() == 0.0 ? a : step(Opcode::kRealAdd, a, b); }

Real operator-(Real a, Real b) { return b.constant() == 0.0 ? a : step(Opcode::kRealSub, a, b); }

Real operator*(Real a, Real b) {
  if (a.constant() == 1.0) return b;
  return b.constant() == 1.0 ? a : step(Opcode::kRealMul, a, b);
}

Real operator/(Real a, Real b) { return b.constant() == 1.0 ? a : step(Opcode::kRealDiv, a, b); }

Real min(Real a, Real b) { return a.bits == b.bits ? a : step(Opcode::kRealMin, a, b); }

Real max(Real a, Real b) { return a.bits == b.bits ? a : step(Opcode::kRealMax, a, b); }

Real sqrt(Real a) { return step(Opcode::kRealSqrt, a); }

Real floor(Real a) { return is_whole(a) ? a : step(Opcode::kRealFloor, a); }

Real ceil(Real a) { return is_whole(a) ? a : step(Opcode::kRealCeil, a); }

Real to_float32(Real a) {
  return as_atom(a.bits, Opcode::kRound32) != nullptr ? a : step(Opcode::kRound32, a);
}

Assuming truncate(Real a, Facts& facts) {
  FractionReader reader(facts);
  if (const std::optional<Fraction> x = a.constant() ? std::nullopt : reader.read(a)) {
    return {facts.simplify(truncating_div(x->numerator, x->denominator)), reader.assumption()};
  }
  return {make_atom(Opcode::kTruncate, {a.bits})};
}

Assuming less(Real a, Real b, Facts& facts) {
  FractionReader reader(facts);
  const std::optional<Fraction> x = reader.read(a);
  const std::optional<Fraction> y = reader.read(b);
  if (x && y && x->is_exact && y->is_exact) {
    return {lt(x->numerator * y->denominator, y->numerator * x->denominator).value(),
            reader.assumption()};
  }
  return {make_atom(Opcode::kRealLess, {a.bits, b.bits})};
}

}  // namespace shapewright::symbolic
