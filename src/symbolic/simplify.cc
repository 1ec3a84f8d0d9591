#include <algorithm>
#include <utility>

#include "base/interrupt.h"
#include "symbolic/algebra.h"
#include "symbolic/facts.h"

namespace shapewright::symbolic {
namespace {

constexpr std::size_t kMaxAlternatives = 6;
constexpr std::size_t kMaxCompared = 3;
// Looking into blocks recurses. This is a chain of about 2,000 operands.
constexpr std::uint32_t kMaxOpenedDepth = 256;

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
  } else if (parts.size() <= kMaxAlternatives && !is_trial_) {
    // An alternative matters only where the others fail.
    for (Expr& part : parts) {
      const Expr alternative = std::exchange(part, 0);
      const Expr alone = supposing(!any_of(parts)).simplify(alternative);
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
    check_interrupt();
    result = map_atoms(result, [&](const Atom* atom) { return simplify_atom(atom); });
    if (terms_of(result).size() > 1) result = settle_one_symbol(result);
    memo_.sums[sum_of(e)] = result;
  }
  return result + offset_of(e);
}

Expr Facts::simplify_atom(const Atom* atom) {
  // An atom met again while it is being simplified stays as it is, which ends any cycle.
  const auto [entry, is_new] = memo_.atoms.try_emplace(atom, atom->expr);
  if (!is_new) return entry->second;
  Expr result;
  if (const Expr* replacement = known_->find(&Knowledge::replacements, atom)) {
    result = simplify(*replacement);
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
  if (atom->op == Opcode::kCopy) {
    // A trial starts with no memo, so it would pay for every operand again.
    if (is_trial_ || !is_block(atom) || atom->summary.full_depth > kMaxOpenedDepth)
      return atom->expr;
    const Expr inside = simplify(atom->args[0]);
    return inside == atom->args[0] ? atom->expr : inside;
  }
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
  if (atom->op == Opcode::kMin || atom->op == Opcode::kMax)
    result = drop_losers(atom->op, atom->args);
  if (atom->op == Opcode::kBroadcast) result = unblocked(settle_broadcast(atom->args));
  if (atom->op == Opcode::kSelect && !is_trial_ && atom->summary.full_size < 64) {
    // One arm may do for both, as in `1 if n == 1 else n`.
    const Condition chooser = as_condition(atom->args[0]);
    const auto does_for = [&](Expr kept, Expr dropped, Condition where) {
      const Condition same = eq(kept, dropped);
      return !same.is_false() && can_stand_for(kept, dropped) &&
             supposing(where).simplify(same).is_true();
    };
    if (does_for(atom->args[2], atom->args[1], chooser)) return atom->args[2];
    if (does_for(atom->args[1], atom->args[2], !chooser)) return atom->args[1];
  }
  if (atom->op == Opcode::kFloorDiv && !atom->args[1].is_constant()) {
    const Expr dividend = atom->args[0];
    if (is_non_negative(dividend) && is_non_negative(atom->args[1] - dividend - 1)) return 0;
  }
  if (result != atom->expr) return simplify(result);
  if (const Interval range = range_of(atom); range.is_point()) return range.lo;
  return atom->op == Opcode::kSymbol ? result : settle_one_symbol(result);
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
    if (simplify(ne(operand, 1)).is_true()) return operand;
    if (operands.size() > kMaxCompared) continue;
    // It is also the result if, whenever it is 1, so are the others.
    Condition others_are_one = true;
    for (const Expr other : operands) others_are_one = others_are_one && eq(other, 1);
    if (proves(ne(operand, 1) || others_are_one)) return operand;
  }
  std::ranges::sort(operands, [](Expr a, Expr b) { return comes_before(a, b); });
  return make_atom(Opcode::kBroadcast, std::move(operands));
}

Expr Facts::settle_test(const Atom* test) {
  const Expr e = test->args[0];
  if (test->args.size() == 1) {
    const Interval range = range_of(e);
    if (test->op == Opcode::kNonNegative) {
      if (range.lo >= 0 || range.hi < 0) return range.lo >= 0 ? 1 : 0;
    } else if (!range.contains(0) || range.is_point()) {
      return range.contains(0) == (test->op == Opcode::kZero) ? 1 : 0;
    } else if (const Atom* symbol = as_atom(without_offset(e), Opcode::kSymbol);
               symbol != nullptr && origin_of(e) == Origin::kInput &&
               known_->find(&Knowledge::inequalities, symbol->monomial) == nullptr &&
               domain_of(e).contains(-offset_of(e))) {
      // Such as n == 1, which every operand of a broadcast asks. No proof can say more.
      return test->expr;
    }
  }
  if (const std::optional<Expr> truth = as_linear(test->expr)) return *truth;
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

Expr Facts::settle_one_symbol(Expr e) {
  if (const std::optional<Expr> line = as_linear(e)) return *line;
  return summary_of(e).size > 2 ? as_staircase(e).value_or(e) : e;
}

}  // namespace shapewright::symbolic
