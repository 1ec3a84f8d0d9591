#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace shapewright {

namespace symbolic {
struct Sum;
}

/// An integer formula in a model's sizes; a plain number is the special case.
///
/// A formula that holds symbols is valid while the result or the rule call that gave it lives.
/// Reading formulas is thread-safe; building new ones from one result's symbols is not.
/// Arithmetic throws SizeOverflowError rather than wrapping.
class Expr {
 public:
  constexpr Expr() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): numbers are formulas.
  constexpr Expr(std::int64_t value) : offset_(value) {}

  constexpr bool is_constant() const { return sum_ == nullptr; }
  /// The number, if the formula is one.
  constexpr std::optional<std::int64_t> constant() const {
    return is_constant() ? std::optional(offset_) : std::nullopt;
  }
  /// False if the formula rests on something that could not be inferred.
  bool is_known() const;

  /// The same normal form. Two forms that differ may still be equal at every size: see eq().
  friend constexpr bool operator==(Expr, Expr) = default;

 private:
  friend struct ExprAccess;
  const symbolic::Sum* sum_ = nullptr;
  std::int64_t offset_ = 0;
};

using Shape = std::vector<Expr>;
/// A number for each symbol, by name.
using Dims = std::map<std::string, std::int64_t, std::less<>>;

/// A statement about sizes, which may hold for some and not for others.
class Condition {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): so that a rule can require a plain bool.
  constexpr Condition(bool value = true) : value_(value ? 1 : 0) {}

  /// 1 where the condition holds and 0 elsewhere.
  constexpr Expr value() const { return value_; }
  constexpr bool is_true() const { return value_ == 1; }
  constexpr bool is_false() const { return value_ == 0; }

  friend constexpr bool operator==(Condition, Condition) = default;

 private:
  friend struct ExprAccess;
  Expr value_;
};

Expr operator+(Expr a, Expr b);
Expr operator-(Expr a, Expr b);
Expr operator-(Expr a);
Expr operator*(Expr a, Expr b);
/// Division and remainder round down, as in Python. A divisor that is the number 0 throws Error.
Expr floor_div(Expr a, Expr b);
Expr ceil_div(Expr a, Expr b);
Expr mod(Expr a, Expr b);
Expr min(Expr a, Expr b);
Expr max(Expr a, Expr b);
Expr select(Condition condition, Expr if_true, Expr if_false);
/// The product of the dims.
Expr element_count(const Shape& shape);

Condition eq(Expr a, Expr b);
Condition ne(Expr a, Expr b);
Condition ge(Expr a, Expr b);
Condition gt(Expr a, Expr b);
Condition le(Expr a, Expr b);
Condition lt(Expr a, Expr b);
Condition operator&&(Condition a, Condition b);
Condition operator||(Condition a, Condition b);
Condition operator!(Condition a);

/// Python syntax, with f32(x) for rounding to float32. What is not known prints as "?".
std::string to_string(Expr expr);
std::string to_string(Condition condition);
std::string to_string(const Shape& shape);

/// Empty if a symbol has no number, or the formula divides by zero or overflows there.
std::optional<std::int64_t> evaluate(Expr expr, const Dims& dims);

}  // namespace shapewright
