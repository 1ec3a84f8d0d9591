#pragma once

#include <optional>

#include "shapewright/expr.h"
#include "symbolic/facts.h"

namespace shapewright::symbolic {

/// A float computed from sizes. It is evaluated step by step in the graph's own precision, because
/// no rational reading is right: in float32, 10 * 0.7 floors to 7 and 90 * 1.3 to 116.
struct Real {
  /// Evaluates to the bits of a double. Only these functions may compute with it.
  Expr bits;

  static Real of(double value);
  static Real of_integer(Expr value);
  std::optional<double> constant() const;
};

/// These work in float64. For + - * / and sqrt, rounding that result to float32 gives exactly the
/// float32 operation.
Real operator+(Real a, Real b);
Real operator-(Real a, Real b);
Real operator*(Real a, Real b);
Real operator/(Real a, Real b);
Real min(Real a, Real b);
Real max(Real a, Real b);
Real sqrt(Real a);
Real floor(Real a);
Real ceil(Real a);
Real to_float32(Real a);

/// A result in integer arithmetic, valid where the floats behind it are small enough to be exact.
struct Assuming {
  Expr value;
  Condition assumption;
};

/// Rounds towards zero, as Cast does.
Assuming truncate(Real a, Facts& facts);
/// 1 if a < b, else 0.
Assuming less(Real a, Real b, Facts& facts);

}  // namespace shapewright::symbolic
