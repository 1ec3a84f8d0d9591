#pragma once

#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "shapewright/expr.h"
#include "symbolic/scope.h"

// The constructors that the public header leaves out. Like those in it, they rewrite only by rules
// that hold for all integers.

namespace shapewright::symbolic {

// polynomial.cc

/// The atom as it stands, but with defined symbols for arguments that have grown too large.
Expr make_atom(Opcode op, std::vector<Expr> args);
Expr term_expr(const Term& term);
/// The gcd of the coefficients, without the offset; 0 for a constant.
std::int64_t content_of(Expr e);
/// `e` with coefficients and offset divided by `divisor`, which must divide every coefficient. The
/// offset rounds down.
Expr scale_down(Expr e, std::int64_t divisor);
/// The polynomial q with q * b == a, if there is one.
std::optional<Expr> divide_exactly(Expr a, Expr b);
/// An atom that is a factor of every term, if the offset is 0.
const Atom* common_factor(Expr e);

/// e == rest + cofactor * atom
struct Factored {
  Expr rest;
  Expr cofactor;
};
Factored factor_out(Expr e, const Atom* atom);

/// `e` with each atom of its terms replaced. It does not look inside the atoms.
Expr map_atoms(Expr e, const std::function<Expr(const Atom*)>& replace);

// division.cc

/// ONNX's integer Div, which rounds towards zero.
Expr truncating_div(Expr a, Expr b);

// choice.cc

/// The size that two dims broadcast to. It means something, and rewrites of it are right, only
/// where the two are known to be compatible; so it must stay behind the choice that guards that
/// knowledge.
Expr broadcast(Expr a, Expr b);
/// Whether it is a defined symbol for a full broadcast, which is how a wider one holds its earlier
/// operands. So the cost of one more operand does not grow with their number.
bool is_block(const Atom* atom);
/// The broadcast that `e` stands for if it is a block, and otherwise `e`.
Expr unblocked(Expr e);
/// Whether `e` may stand for `other` where only `other` is known to mean something.
bool can_stand_for(Expr e, Expr other);
/// The operands of a min, max, broadcast, and, or or; just `e` if it is not that operation.
std::vector<Expr> operands_of(Expr e, Opcode op);

// condition.cc

bool is_boolean(const Atom* atom);
/// e != 0
Condition as_condition(Expr e);
Condition all_of(std::span<const Expr> conditions);
Condition any_of(std::span<const Expr> conditions);

// substitute.cc

/// Any operation, through its constructor.
Expr rebuild(Opcode op, std::span<const Expr> args);
/// Replaces the symbols for which `value_of` gives something. What several formulas share is worked
/// out once, so `value_of` must not change its mind.
class Substitution {
 public:
  explicit Substitution(std::function<std::optional<Expr>(std::int32_t symbol)> value_of)
      : value_of_(std::move(value_of)) {}

  Expr operator()(Expr e);

 private:
  std::function<std::optional<Expr>(std::int32_t symbol)> value_of_;
  std::unordered_map<const Atom*, Expr> replaced_;
};
/// The same for one formula.
Expr substitute(Expr e, const std::function<std::optional<Expr>(std::int32_t symbol)>& value_of);
Expr substitute(Expr e, Expr symbol, Expr value);

/// Thrown for a division by the number 0.
class DivisionByZero : public Error {
 public:
  DivisionByZero() : Error("a size is divided by zero") {}
};

}  // namespace shapewright::symbolic
