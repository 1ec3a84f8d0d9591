#include <algorithm>
#include <utility>

#include "symbolic/algebra.h"

namespace shapewright {
namespace symbolic {
namespace {

// More operands than this stay nested, so that adding one does not cost more and more.
constexpr std::size_t kMaxOperands = 16;

constexpr auto kOrder = [](Expr a, Expr b) { return comes_before(a, b); };

// The operands of the min or max of a and b, with those of nested uses of `op` pulled up.
std::vector<Expr> flattened(Opcode op, Expr a, Expr b) {
  std::vector<Expr> operands;
  for (const Expr e : {a, b}) {
    const Expr shift = e.is_constant() ? 0 : offset_of(e);
    for (const Expr operand : operands_of(e - shift, op)) operands.push_back(operand + shift);
  }
  if (operands.size() > kMaxOperands) operands = {a, b};
  std::ranges::sort(operands, kOrder);
  return operands;
}

Expr extreme(Opcode op, Expr a, Expr b) {
  if (sum_of(a) == sum_of(b)) return (offset_of(a) < offset_of(b)) == (op == Opcode::kMin) ? a : b;
  // Operands a constant distance apart are neighbours here, the smaller first.
  std::vector<Expr> kept;
  for (const Expr operand : flattened(op, a, b)) {
    if (kept.empty() || sum_of(kept.back()) != sum_of(operand)) {
      kept.push_back(operand);
    } else if (op == Opcode::kMax) {
      kept.back() = operand;
    }
  }
  return kept.size() == 1 ? kept[0] : make_atom(op, std::move(kept));
}

}  // namespace

std::vector<Expr> operands_of(Expr e, Opcode op) {
  const Atom* atom = as_atom(e, op);
  return atom != nullptr ? atom->args : std::vector{e};
}

bool can_stand_for(Expr e, Expr other) {
  const std::vector<const Atom*> theirs = atoms_in({&other, 1});
  return std::ranges::all_of(atoms_in({&e, 1}), [&](const Atom* atom) {
    return atom->op != Opcode::kBroadcast || std::ranges::count(theirs, atom) > 0;
  });
}

bool is_block(const Atom* atom) {
  return atom->op == Opcode::kCopy && as_atom(atom->args[0], Opcode::kBroadcast) != nullptr;
}

Expr unblocked(Expr e) {
  const Atom* atom = as_atom(e);
  return atom != nullptr && is_block(atom) ? atom->args[0] : e;
}

Expr broadcast(Expr a, Expr b) {
  if (a == b || b == 1) return a;
  if (a == 1 || b.is_constant()) return b;
  if (a.is_constant()) return a;
  std::vector<Expr> operands = operands_of(a, Opcode::kBroadcast);
  const std::vector<Expr> others = operands_of(b, Opcode::kBroadcast);
  if (std::ranges::count(operands, b, unblocked) > 0) return a;
  if (std::ranges::count(others, a, unblocked) > 0) return b;
  const bool is_wider = operands.size() >= others.size();
  operands.insert(operands.end(), others.begin(), others.end());
  std::ranges::sort(operands, kOrder);
  operands.erase(std::unique(operands.begin(), operands.end()), operands.end());
  if (operands.size() <= kMaxOperands) return make_atom(Opcode::kBroadcast, std::move(operands));
  return broadcast(make_atom(Opcode::kCopy, {is_wider ? a : b}), is_wider ? b : a);
}

}  // namespace symbolic

using namespace symbolic;  // NOLINT(google-build-using-namespace)

Expr min(Expr a, Expr b) { return extreme(Opcode::kMin, a, b); }

Expr max(Expr a, Expr b) { return extreme(Opcode::kMax, a, b); }

Expr select(Condition condition, Expr if_true, Expr if_false) {
  const Atom* test = as_atom(condition.value());
  if (test == nullptr || if_true == if_false) return condition.is_false() ? if_false : if_true;
  if (test->op == Opcode::kNonZero) return select(!condition, if_false, if_true);
  if (if_true == 1 && if_false == 0) return condition.value();
  if (if_true == 0 && if_false == 1) return (!condition).value();

  // The arms may be sentinels such as INT64_MAX, or the bits of reals, whose difference overflows.
  const auto is_small = [](Expr e) { return offset_of(e) / (std::int64_t{1} << 40) == 0; };
  if (is_small(if_true) && is_small(if_false)) {
    const Expr gap = if_true - if_false;
    const Expr tested = test->args[0];
    if (test->op == Opcode::kZero && divide_exactly(gap, tested)) return if_false;
    if (test->op == Opcode::kNonNegative && is_small(tested)) {
      if (gap == tested || gap == tested + 1) return max(if_true, if_false);
      if (-gap == tested || -gap == tested + 1) return min(if_true, if_false);
    }
  }
  return make_atom(Opcode::kSelect, {condition.value(), if_true, if_false});
}

}  // namespace shapewright
