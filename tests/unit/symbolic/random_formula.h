#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <random>
#include <vector>

#include "shapewright/expr.h"
#include "symbolic/scope.h"

// Random formulas, each with a plain C++ function that computes the same thing.

namespace shapewright::test {

/// The sizes of the symbols a, b and c.
using Point = std::array<std::int64_t, 3>;

struct Formula {
  Expr expr;
  std::function<std::int64_t(const Point&)> reference;
};

struct Statement {
  Condition condition;
  std::function<bool(const Point&)> reference;
};

class RandomFormulas {
 public:
  /// Formulas over the first `symbols` of a, b and c, which range over `range`.
  RandomFormulas(unsigned seed, int symbols, symbolic::Interval range);

  Formula formula(int depth);
  Statement statement(int depth);
  /// Every point whose symbols are in the range and at most `most`.
  std::vector<Point> points(std::int64_t most) const;
  /// The value of a formula at each point; INT64_MIN where it is undefined.
  static std::vector<std::int64_t> values(Expr expr, const std::vector<Point>& points);

 private:
  int pick(int lowest, int highest);

  std::mt19937 random_;
  symbolic::Scope scope_;
  symbolic::Interval range_;
  std::vector<Expr> symbols_;
};

}  // namespace shapewright::test
