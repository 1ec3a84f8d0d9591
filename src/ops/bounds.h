#pragma once

#include <limits>

#include "ops/arithmetic.h"
#include "shapewright/dtype.h"

// Interval arithmetic on the elements of a tensor, for padding and for value ranges. An end of
// kLarge takes for granted that finite operands never overflow; two masks of the lowest float,
// which are known, do add up to -inf. Value ranges never have such an end.

namespace shapewright {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// As a bound: finite, and no more is known.
inline constexpr double kLarge = std::numeric_limits<double>::max();
inline constexpr double kLargestExactInteger = 0x1p53;
/// A bound beyond this is of no use: it is what clipping to float16's own limits gives.
inline constexpr double kLoose = 6e4;
/// How far a mask must lower a score. exp(-104) is 0 in float32, which leaves room for scores in
/// the hundreds.
inline constexpr double kDeepEnough = 1000;

/// What some elements may be.
struct Bounds {
  double lo = -kLarge;
  double hi = kLarge;
  bool may_be_nan = false;
  /// Where `hi` says nothing: the sum of the known terms, as in `score - 10000`.
  double level = 0;
  /// A test of positions chose among the values, so a whole row may have got the lowest.
  bool by_position = false;
  /// A term or a factor was large enough to be a mask.
  bool has_mask = false;

  static Bounds of(double value);
  static Bounds anything() { return {-kInfinity, kInfinity, true}; }

  bool is(double value) const { return lo == value && hi == value && !may_be_nan; }
  bool is_point() const { return is(lo); }
  bool is_finite() const { return lo > -kInfinity && hi < kInfinity && !may_be_nan; }
  bool may_be(double value) const { return lo <= value && value <= hi; }
  /// Whether an end says only that the elements are finite.
  bool is_loose() const;
  bool may_mask() const;
  /// The highest value, with unbounded terms taken as 0.
  double top() const;

  friend bool operator==(const Bounds&, const Bounds&) = default;
};

Bounds join(const Bounds& a, const Bounds& b);
Bounds operator-(const Bounds& a);
Bounds operator+(const Bounds& a, const Bounds& b);
Bounds operator*(const Bounds& a, const Bounds& b);
Bounds operator/(const Bounds& a, const Bounds& b);
Bounds max(const Bounds& a, const Bounds& b);
Bounds min(const Bounds& a, const Bounds& b);
Bounds abs(const Bounds& a);
/// The sum of any number of such elements.
Bounds sum_of(const Bounds& a);
/// What arithmetic of which no more is known makes of these.
Bounds mixed(const Bounds& a);
/// Through a function that never falls, and that runtimes compute exactly.
Bounds rising(const Bounds& a, double (*function)(double));
Bounds apply(Unary what, const Bounds& a);
Bounds apply(Binary what, const Bounds& a, const Bounds& b);

Bounds truth(bool may_be_false, bool may_be_true);
bool may_be_true(const Bounds& a);
/// Rounded, truncated or wrapped around as this dtype would hold them.
Bounds stored_as(const Bounds& a, DType dtype);

}  // namespace shapewright
