#include "symbolic/algebra.h"

namespace shapewright::symbolic {

Expr rebuild(Opcode op, std::span<const Expr> args) {
  const auto fold = [&](Expr (*combine)(Expr, Expr)) {
    Expr result = args[0];
    for (const Expr arg : args.subspan(1)) result = combine(result, arg);
    return result;
  };
  switch (op) {
    case Opcode::kCopy:
      return args[0].is_constant() ? args[0] : make_atom(op, {args[0]});
    case Opcode::kFloorDiv:
      return floor_div(args[0], args[1]);
    case Opcode::kMin:
      return fold(shapewright::min);
    case Opcode::kMax:
      return fold(shapewright::max);
    case Opcode::kBroadcast:
      return unblocked(fold(broadcast));
    case Opcode::kSelect:
      return select(as_condition(args[0]), args[1], args[2]);
    case Opcode::kNonNegative:
      return ge(args[0], 0).value();
    case Opcode::kZero:
      return eq(args[0], 0).value();
    case Opcode::kNonZero:
      return ne(args[0], 0).value();
    case Opcode::kAnd:
      return all_of(args).value();
    case Opcode::kOr:
      return any_of(args).value();
    default:
      return make_atom(op, {args.begin(), args.end()});
  }
}

Expr Substitution::operator()(Expr e) {
  if (e.is_constant()) return e;
  const auto lookup = [&](const Atom* atom) { return replaced_.at(atom); };
  const auto is_done = [&](const Atom* atom) { return replaced_.contains(atom); };
  for (const Atom* atom : atoms_in({&e, 1}, is_done)) {
    Expr result = atom->expr;
    if (atom->op == Opcode::kSymbol) {
      result = value_of_(atom->summary.first_symbol).value_or(result);
    } else {
      try {
        std::vector<Expr> args;
        for (const Expr arg : atom->args) args.push_back(map_atoms(arg, lookup));
        if (args != atom->args) result = rebuild(atom->op, args);
      } catch (const Error&) {
        // It has no value here, which is harmless on the side of a choice that is not taken.
        result = atom->expr;
      }
    }
    replaced_.emplace(atom, result);
  }
  return map_atoms(e, lookup);
}

Expr substitute(Expr e, const std::function<std::optional<Expr>(std::int32_t symbol)>& value_of) {
  return Substitution(std::cref(value_of))(e);
}

Expr substitute(Expr e, Expr symbol, Expr value) {
  const std::int32_t index = summary_of(symbol).first_symbol;
  if (index < summary_of(e).first_symbol || index > summary_of(e).last_symbol) return e;
  return substitute(
      e, [&](std::int32_t other) { return other == index ? std::optional(value) : std::nullopt; });
}

}  // namespace shapewright::symbolic
