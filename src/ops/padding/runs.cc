#include "ops/padding/runs.h"

#include <algorithm>

#include <fmt/core.h>

#include "symbolic/algebra.h"
#include "symbolic/print.h"

namespace shapewright::padding {

using symbolic::Opcode;
using symbolic::Origin;

Runs::Runs(std::map<std::int32_t, Expr> padded, symbolic::Facts facts)
    : pad_([symbols = std::move(padded)](std::int32_t symbol) -> std::optional<Expr> {
        const auto found = symbols.find(symbol);
        return found == symbols.end() ? std::nullopt : std::optional(found->second);
      }),
      facts_(std::move(facts)) {}

Expr Runs::padded(Expr e) {
  if (e.is_constant()) return e;
  if (const auto known = padded_.find(e); known != padded_.end()) return known->second;
  return padded_[e] = pad_(e);
}

bool Runs::is_followed(Expr e) const {
  if (symbolic::origin_of(e) == Origin::kInput) return true;
  return std::ranges::all_of(symbolic::symbols_in(e), [&](std::int32_t symbol) {
    return trusted_.contains(symbol) ||
           symbolic::sum_of(e)->scope->symbol_at(symbol).origin == Origin::kInput;
  });
}

bool Runs::is_same(Expr e) {
  return is_followed(e) && (padded(e) == e || proves(eq(padded(e), e)));
}

bool Runs::is_same(const Ramp& ramp) {
  return is_same(ramp.base) && std::ranges::all_of(ramp.steps, [&](Expr e) { return is_same(e); });
}

bool Runs::proves_in_both(Condition condition) {
  return is_followed(condition.value()) && proves(condition) &&
         proves(symbolic::as_condition(padded(condition.value())));
}

// By its structure if that tells, as most sizes are sums of products of floors.
bool Runs::never_falls(Expr e) {
  if (padded(e) == e) return true;
  if (const auto known = never_falls_.find(e); known != never_falls_.end()) return known->second;
  const auto rises = [&](const symbolic::Term& term) {
    const std::vector<const symbolic::Atom*>& atoms = term.monomial->atoms;
    const Expr product = symbolic::term_expr(term);
    if (padded(product) == product) return true;
    return term.coefficient > 0 && std::ranges::all_of(atoms, [&](const symbolic::Atom* atom) {
             return never_falls(atom) && (atoms.size() == 1 || proves(ge(atom->expr, 0)));
           });
  };
  bool result = std::ranges::all_of(symbolic::terms_of(e), rises) || proves(ge(padded(e), e));
  if (!result && symbolic::can_sweep(e)) {
    const Expr size =
        symbolic::sum_of(e)->scope->symbol_at(symbolic::summary_of(e).first_symbol).expr;
    const Condition is_inside =
        le(size, facts_.range_of(size).hi - 1) && ge(size, facts_.range_of(size).lo);
    result =
        symbolic::Facts().proves(!is_inside || ge(symbolic::substitute(e, size, size + 1), e)) &&
        facts_.range_of(padded(size)).hi <= facts_.range_of(size).hi;
  }
  return never_falls_[e] = result;
}

bool Runs::never_falls(const symbolic::Atom* atom) {
  if (atom->op == Opcode::kSymbol || padded(atom->expr) == atom->expr) return true;
  const auto rises = [&](Expr e) { return never_falls(e); };
  if (atom->op == Opcode::kMin || atom->op == Opcode::kMax || atom->op == Opcode::kCopy)
    return std::ranges::all_of(atom->args, rises);
  if (atom->op == Opcode::kBroadcast) {
    return std::ranges::all_of(atom->args, [&](Expr e) { return rises(e) && proves(ge(e, 1)); });
  }
  return symbolic::constant_divisor(atom).value_or(0) > 0 && rises(atom->args[0]);
}

Factor Runs::factor(Expr size) {
  if (!is_followed(size)) give_up("gives a size that the padded values may change");
  if (is_same(size)) return {size, size};
  if (!never_falls(size)) {
    give_up(
        fmt::format("gives a size, {}, that padding may shrink", symbolic::to_short_string(size)));
  }
  return {size, size, true};
}

void Runs::limit(Factor& factor, Expr exact, const CausePtr& cause) {
  if (exact == factor.exact || proves(ge(exact, factor.exact))) return;
  if (factor.is_full()) factor.cause = cause;
  factor.exact =
      facts_.simplify(proves(le(exact, factor.exact)) ? exact : min(exact, factor.exact));
  factor.is_flat = false;
}

void Runs::assume(const std::string& text) {
  if (std::ranges::count(assumptions_, text) == 0) assumptions_.push_back(text);
}

}  // namespace shapewright::padding
