#include <algorithm>
#include <utility>

#include "symbolic/algebra.h"
#include "symbolic/facts.h"

namespace shapewright::symbolic {
namespace {

// How deep a decision may assume one thing in order to settle another.
constexpr int kMaxNesting = 8;
constexpr std::size_t kMaxAlternatives = 6;

bool is_real(const Atom* atom) {
  return atom->op >= Opcode::kRound32 || atom->op == Opcode::kToReal;
}

}  // namespace

Condition Facts::simplify(Condition condition) {
  return condition.value().is_constant() ? condition : as_condition(simplify(condition.value()));
}

Condition Facts::decide(Condition condition) {
  condition = simplify(condition);
  const Atom* atom = as_atom(condition.value());
  if (atom == nullptr || atom->args.size() == 1) return condition;
  if (const auto found = memo_.decisions.find(atom->expr); found != memo_.decisions.end()) {
    return found->second;
  }
  std::vector<Expr> parts = atom->args;
  if (atom->op == Opcode::kAnd) {
    for (Expr& part : parts) part = decide(as_condition(part)).value();
  } else if (parts.size() <= kMaxAlternatives && nesting_ < kMaxNesting) {
    // An alternative matters only where the others fail.
    for (Expr& part : parts) {
      const Expr alternative = std::exchange(part, 0);
      const Expr alone = given(!any_of(parts)).simplify(alternative);
      part = alone.is_constant() ? alone : alternative;
      if (part == 1) break;
    }
  }
  const Condition decision = as_condition(rebuild(atom->op, parts));
  memo_.decisions.emplace(atom->expr, decision);
  return decision;
}

Expr Facts::simplify_formula(Expr e) {
  const auto [entry, is_new] = memo_.sums.try_emplace(sum_of(e), without_offset(e));
  Expr result = entry->second;
  if (is_new) {
    result = map_atoms(result, [&](const Atom* atom) { return simplify_atom(atom); });
    if (terms_of(result).size() > 1) result = as_linear(result).value_or(result);
    memo_.sums[sum_of(e)] = result;
  }
  return result + offset_of(e);
}

Expr Facts::simplify_atom(const Atom* atom) {
  // An atom met again while it is being simplified stays as it is, which ends any cycle.
  const auto [entry, is_new] = memo_.atoms.try_emplace(atom, atom->expr);
  if (!is_new) return entry->second;
  Expr result;
  if (const auto found = known_.replacements.find(atom); found != known_.replacements.end()) {
    result = simplify(found->second);
  } else {
    try {
      result = simplify_operation(atom);
    } catch (const Error&) {
      // It has no value under these facts, so it sits on the side of a choice that is not taken.
      result = atom->expr;
    }
  }
  memo_.atoms[atom] = result;
  return result;
}

Expr Facts::simplify_operation(const Atom* atom) {
  if (atom->op == Opcode::kCopy) return atom->expr;
  if (atom->op != Opcode::kSymbol) {
    std::vector<Expr> args = atom->args;
    args[0] = simplify(args[0]);
    if (atom->op == Opcode::kSelect && args[0].is_constant()) {
      return simplify(args[args[0] == 0 ? 2 : 1]);
    }
    for (Expr& arg : std::span(args).subspan(1)) arg = simplify(arg);
    if (args != atom->args) return simplify(rebuild(atom->op, args));
  }
  if (is_real(atom)) return atom->expr;
  if (is_boolean(atom)) return settle_test(atom);

  Expr result = atom->expr;
  if (atom->op == Opcode::kMin || atom->op == Opcode::kMax) result = drop_losers(atom->op, atom->args);
  if (atom->op == Opcode::kBroadcast) result = settle_broadcast(atom->args);
  if (atom->op == Opcode::kSelect && nesting_ < kMaxNesting && atom->summary.size < 64) {
    // One arm may do for both, as in `1 if n == 1 else n`.
    const Condition chooser = as_condition(atom->args[0]);
    const Condition same = eq(atom->args[1], atom->args[2]);
    if (!same.is_false() && given(chooser).simplify(same).is_true()) return atom->args[2];
    if (!same.is_false() && given(!chooser).simplify(same).is_true()) return atom->args[1];
  }
  if (result != atom->expr) return simplify(result);
  if (const Interval range = range_of(atom); range.is_point()) return range.lo;
  return atom->op == Opcode::kSymbol ? result : as_linear(result).value_or(result);
}

Expr Facts::drop_losers(Opcode op, std::vector<Expr> operands) {
  // Of operands that tie, the simplest is looked at last and stays.
  std::ranges::stable_sort(operands, [](Expr a, Expr b) { return is_simpler(b, a); });
  for (std::size_t i = 0; i < operands.size();) {
    const Expr operand = operands[i];
    const auto beats = [&](Expr other) {
      return other != operand &&
             is_non_negative(op == Opcode::kMin ? operand - other : other - operand);
    };
    if (std::ranges::any_of(operands, beats)) {
      operands.erase(operands.begin() + static_cast<std::ptrdiff_t>(i));
    } else {
      ++i;
    }
  }
  return rebuild(op, operands);
}

// A broadcast is built only beside the requirement that its operands are compatible.
Expr Facts::settle_broadcast(std::vector<Expr> operands) {
  std::ranges::stable_sort(operands, is_simpler);
  for (const Expr operand : operands) {
    // It is the result if, whenever it is 1, so are the others.
    Condition others_are_one = true;
    for (const Expr other : operands) others_are_one = others_are_one && eq(other, 1);
    if (proves(ne(operand, 1) || others_are_one)) return operand;
  }
  return rebuild(Opcode::kBroadcast, operands);
}

Expr Facts::settle_test(const Atom* test) {
  const Expr e = test->args[0];
  if (test->args.size() == 1) {
    const Interval range = range_of(e);
    if (test->op == Opcode::kNonNegative) {
      if (range.lo >= 0 || range.hi < 0) return range.lo >= 0 ? 1 : 0;
    } else if (!range.contains(0) || range.is_point()) {
      return range.contains(0) == (test->op == Opcode::kZero) ? 1 : 0;
    }
  }
  if (can_sweep(test->expr)) return as_linear(test->expr).value_or(test->expr);
  if (test->op == Opcode::kNonNegative) {
    if (is_non_negative(e)) return 1;
    if (is_non_negative(-1 - e)) return 0;
  } else if (test->args.size() == 1) {
    const std::int64_t if_zero = test->op == Opcode::kZero ? 1 : 0;
    if (is_non_negative(e - 1) || is_non_negative(-1 - e)) return 1 - if_zero;
    if (is_non_negative(e) && is_non_negative(-e)) return if_zero;
  }
  return test->expr;
}

// a*x + b, if a formula in one symbol x equals that at every possible size. So 32*(h//32) becomes h
// once h % 32 == 0 is known. A condition can only become a number.
std::optional<Expr> Facts::as_linear(Expr e) {
  if (!can_sweep(e)) return std::nullopt;
  const Atom* atom = as_atom(e);
  std::optional<std::int64_t> slope;
  if (atom != nullptr && is_boolean(atom)) slope = 0;
  std::optional<std::pair<std::int64_t, std::int64_t>> anchor;

  // Whether the line through the anchor also passes through a point `run` further and `rise` higher.
  const auto fits = [&](std::int64_t run, std::int64_t rise) {
    if (run == 0) return rise == 0;
    if (rise % run != 0) return false;
    if (!slope) slope = rise / run;
    return slope == rise / run;
  };
  const auto strays = [&](const Piece& piece, std::int64_t period) {
    if (!piece.value) return true;
    if (!anchor) anchor = {piece.sizes.first, *piece.value};
    return !fits(piece.sizes.first - anchor->first, checked_sub(*piece.value, anchor->second)) ||
           (piece.sizes.last > piece.sizes.first && !fits(period, piece.slope));
  };
  if (!sweep(e, domain_of(e), kSweepBudget, strays).is_complete || !anchor) return std::nullopt;
  const Expr symbol = sum_of(e)->scope->symbol_at(summary_of(e).first_symbol).expr;
  return (symbol - anchor->first) * slope.value_or(0) + anchor->second;
}

}  // namespace shapewright::symbolic
