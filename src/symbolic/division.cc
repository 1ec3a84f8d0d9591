#include <numeric>

#include "symbolic/algebra.h"

namespace shapewright {
namespace symbolic {
namespace {

// Merging stacked floors multiplies their divisors; this leaves room to compute with the result.
constexpr std::int64_t kMaxMergedDivisor = std::int64_t{1} << 40;

Expr divide_by_number(Expr x, std::int64_t d) {
  if (d < 0) return divide_by_number(-x, checked_sub(0, d));
  if (x.is_constant()) return div_down(offset_of(x), d);
  if (d == 1) return x;

  // (d*y + x) // d = y + x // d
  Expr outside = div_down(offset_of(x), d);
  Expr inside = ExprAccess::make(sum_of(x), remainder_of(offset_of(x), d));
  for (const Term& term : terms_of(x)) {
    if (term.coefficient % d != 0) continue;
    outside = outside + term_expr({term.coefficient / d, term.monomial});
    inside = inside - term_expr(term);
  }
  if (inside.is_constant()) return outside;

  // (g*x + c) // (g*d) = (x + c//g) // d
  if (const std::int64_t g = std::gcd(content_of(inside), d); g > 1) {
    return outside + divide_by_number(scale_down(inside, g), d / g);
  }
  // (x//a + y) // d = (x + a*y) // (a*d), and -(x//a) = (a - 1 - x) // a
  for (const Term& term : terms_of(inside)) {
    const std::optional<std::int64_t> a = constant_divisor(term.atom());
    if (!a || std::abs(term.coefficient) != 1 || *a > kMaxMergedDivisor / d) continue;
    const Expr dividend = term.atom()->args[0];
    const Expr numerator = term.coefficient == 1 ? dividend : *a - 1 - dividend;
    return outside + divide_by_number(numerator + (inside - term_expr(term)) * *a, *a * d);
  }
  // (-x) // d = -((x + d - 1) // d)
  if (terms_of(inside)[0].coefficient < 0) return outside - divide_by_number(d - 1 - inside, d);
  return outside + make_atom(Opcode::kFloorDiv, {inside, d});
}

std::int64_t whole_content(Expr e) { return std::gcd(content_of(e), checked_sub(0, offset_of(e))); }

// Cancelling is wrong only where the divisor is 0, and there the quotient does not exist.
Expr divide_by_formula(Expr a, Expr b) {
  const std::int64_t content = whole_content(b);
  if (const std::optional<Expr> quotient = divide_exactly(a, scale_down(b, content))) {
    return divide_by_number(*quotient, content);
  }
  if (const std::int64_t g = std::gcd(whole_content(a), content); g > 1) {
    return divide_by_formula(scale_down(a, g), scale_down(b, g));
  }
  for (const Atom* atom : terms_of(b).back().monomial->atoms) {
    const Factored top = factor_out(a, atom);
    const Factored bottom = factor_out(b, atom);
    if (top.rest == 0 && bottom.rest == 0) return floor_div(top.cofactor, bottom.cofactor);
  }
  return make_atom(Opcode::kFloorDiv, {a, b});
}

}  // namespace

Expr truncating_div(Expr a, Expr b) {
  const Expr down = floor_div(a, b);
  const Expr up = ceil_div(a, b);
  return select(ge(b, 0), select(ge(a, 0), down, up), select(le(a, 0), down, up));
}

}  // namespace symbolic

Expr floor_div(Expr a, Expr b) {
  if (b == 0) throw symbolic::DivisionByZero();
  return b.is_constant() ? symbolic::divide_by_number(a, symbolic::offset_of(b))
                         : symbolic::divide_by_formula(a, b);
}

Expr ceil_div(Expr a, Expr b) { return -floor_div(-a, b); }

Expr mod(Expr a, Expr b) { return a - b * floor_div(a, b); }

}  // namespace shapewright
