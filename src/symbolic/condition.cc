#include <algorithm>
#include <utility>

#include "symbolic/algebra.h"

namespace shapewright {
namespace symbolic {
namespace {

Condition condition_atom(Opcode op, std::vector<Expr> args) {
  return ExprAccess::condition(make_atom(op, std::move(args)));
}

// A test of a formula that takes just two numbers is a test of what chooses between them.
template <class Test>
std::optional<Condition> test_two_values(Expr e, const Test& test) {
  const Atom* atom = terms_of(e).size() == 1 ? terms_of(e)[0].atom() : nullptr;
  if (atom == nullptr) return std::nullopt;
  const bool picks =
      atom->op == Opcode::kSelect && atom->args[1].is_constant() && atom->args[2].is_constant();
  if (!picks && !is_boolean(atom)) return std::nullopt;
  const Condition chooser = as_condition(picks ? atom->args[0] : atom->expr);
  const auto at = [&](Expr value) {
    return test(value * terms_of(e)[0].coefficient + offset_of(e));
  };
  return (chooser && at(picks ? atom->args[1] : 1)) || (!chooser && at(picks ? atom->args[2] : 0));
}

Condition non_negative(Expr e) {
  if (e.is_constant()) return offset_of(e) >= 0;
  e = scale_down(e, content_of(e));
  if (const std::optional<Condition> c = test_two_values(e, non_negative)) return *c;
  const Term lead = terms_of(e)[0];
  if (const auto d = constant_divisor(lead.atom()); d && terms_of(e).size() == 1) {
    // x//d >= -k is x >= -k*d, and x//d <= k is x <= k*d + d - 1.
    const Expr x = lead.atom()->args[0];
    if (offset_of(e) / (kInt64Max / 4 / *d + 1) == 0) {
      const std::int64_t scaled = offset_of(e) * *d;
      return non_negative(lead.coefficient > 0 ? x + scaled : scaled + *d - 1 - x);
    }
  }
  return condition_atom(Opcode::kNonNegative, {e});
}

Condition zero(Expr e) {
  if (e.is_constant()) return e == 0;
  const std::int64_t content = content_of(e);
  if (offset_of(e) % content != 0) return false;
  e = scale_down(e, terms_of(e)[0].coefficient > 0 ? content : -content);
  if (const std::optional<Condition> c = test_two_values(e, zero)) return *c;
  if (const Atom* factor = common_factor(e); factor != nullptr && as_atom(e) == nullptr) {
    return zero(factor->expr) || zero(factor_out(e, factor).cofactor);
  }
  // min(a, b) == a is b >= a, and for compatible dims, broadcast(a, b) == a is a != 1 or b == 1.
  for (const Term& term : terms_of(e)) {
    const Atom* atom = term.atom();
    if (atom == nullptr || std::abs(term.coefficient) != 1) continue;
    if (atom->op != Opcode::kMin && atom->op != Opcode::kMax && atom->op != Opcode::kBroadcast)
      continue;
    const Expr other = (term_expr(term) - e) * term.coefficient;
    if (std::ranges::find(atom->args, other) == atom->args.end()) continue;
    Condition all = true;
    for (const Expr arg : atom->args) {
      if (atom->op == Opcode::kBroadcast) {
        all = all && (arg == other || eq(arg, 1));
      } else {
        all = all && (atom->op == Opcode::kMin ? ge(arg, other) : le(arg, other));
      }
    }
    return atom->op == Opcode::kBroadcast ? ne(other, 1) || all : all;
  }
  return condition_atom(Opcode::kZero, {e});
}

// Of two tests `s + k >= 0` of one sum, the one that decides their conjunction or disjunction.
std::optional<Expr> deciding(Opcode op, Expr a, Expr b) {
  const Atom* x = as_atom(a, Opcode::kNonNegative);
  const Atom* y = as_atom(b, Opcode::kNonNegative);
  if (a == b) return a;
  if (x == nullptr || y == nullptr || sum_of(x->args[0]) != sum_of(y->args[0])) return std::nullopt;
  return (offset_of(x->args[0]) < offset_of(y->args[0])) == (op == Opcode::kAnd) ? a : b;
}

Condition junction(Opcode op, std::span<const Expr> conditions) {
  const bool absorbing = op == Opcode::kOr;
  std::vector<Expr> kept;
  for (const Expr whole : conditions) {
    for (const Expr operand : operands_of(as_condition(whole).value(), op)) {
      if (operand.is_constant()) {
        if ((operand == 1) == absorbing) return absorbing;
        continue;
      }
      const auto twin =
          std::ranges::find_if(kept, [&](Expr e) { return deciding(op, e, operand).has_value(); });
      if (twin == kept.end()) {
        kept.push_back(operand);
      } else {
        *twin = deciding(op, *twin, operand).value_or(operand);
      }
    }
  }
  if (kept.empty()) return !absorbing;
  if (kept.size() == 1) return as_condition(kept[0]);
  for (const Expr operand : kept) {
    const Atom* atom = as_atom(operand);
    if (atom->args.size() == 1 && std::ranges::count(kept, (!as_condition(operand)).value()) > 0) {
      return absorbing;
    }
  }
  std::ranges::sort(kept, [](Expr a, Expr b) { return comes_before(a, b); });
  return condition_atom(op, std::move(kept));
}

}  // namespace

bool is_boolean(const Atom* atom) {
  return atom->op >= Opcode::kNonNegative && atom->op <= Opcode::kOr;
}

Condition as_condition(Expr e) {
  const Atom* atom = as_atom(e);
  return atom != nullptr && is_boolean(atom) ? ExprAccess::condition(e) : !zero(e);
}

Condition all_of(std::span<const Expr> conditions) { return junction(Opcode::kAnd, conditions); }

Condition any_of(std::span<const Expr> conditions) { return junction(Opcode::kOr, conditions); }

}  // namespace symbolic

using namespace symbolic;  // NOLINT(google-build-using-namespace)

Condition eq(Expr a, Expr b) { return sum_of(a) == sum_of(b) ? a == b : zero(a - b); }

Condition ne(Expr a, Expr b) { return !eq(a, b); }

Condition ge(Expr a, Expr b) {
  return sum_of(a) == sum_of(b) ? offset_of(a) >= offset_of(b) : non_negative(a - b);
}

Condition gt(Expr a, Expr b) {
  return sum_of(a) == sum_of(b) ? offset_of(a) > offset_of(b) : non_negative(a - b - 1);
}

Condition le(Expr a, Expr b) { return ge(b, a); }

Condition lt(Expr a, Expr b) { return gt(b, a); }

Condition operator&&(Condition a, Condition b) {
  if (a.is_true() || b.is_false()) return b;
  if (b.is_true() || a.is_false()) return a;
  return all_of(std::array{a.value(), b.value()});
}

Condition operator||(Condition a, Condition b) {
  if (a.is_false() || b.is_true()) return b;
  if (b.is_false() || a.is_true()) return a;
  return any_of(std::array{a.value(), b.value()});
}

Condition operator!(Condition a) {
  const Atom* atom = as_atom(a.value());
  if (atom == nullptr) return a.is_false();
  switch (atom->op) {
    case Opcode::kNonNegative:
      return non_negative(-1 - atom->args[0]);
    case Opcode::kZero:
      return condition_atom(Opcode::kNonZero, atom->args);
    case Opcode::kNonZero:
      return condition_atom(Opcode::kZero, atom->args);
    default:
      break;
  }
  std::vector<Expr> negated;
  for (const Expr arg : atom->args) negated.push_back((!as_condition(arg)).value());
  return atom->op == Opcode::kAnd ? any_of(negated) : all_of(negated);
}

}  // namespace shapewright
