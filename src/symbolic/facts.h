#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "shapewright/expr.h"
#include "symbolic/scope.h"
#include "symbolic/size_set.h"

namespace shapewright::symbolic {

/// What is known of the sizes at one point of a graph, and the reasoning that uses it. Every answer
/// holds for all sizes in the declared ranges that meet the conditions learned so far.
///
/// Work is limited by counting steps, never by time, so answers are repeatable.
class Facts {
 public:
  /// Takes a condition as true from now on.
  void learn(Condition condition);
  /// A copy that has also learned `condition`.
  Facts given(Condition condition) const;

  /// True only if the condition certainly holds; false may mean "cannot tell".
  bool proves(Condition condition) { return decide(condition).is_true(); }
  /// Simplifies with more effort, trying the alternatives of a disjunction against each other.
  Condition decide(Condition condition);

  Expr simplify(Expr e) { return e.is_constant() ? e : simplify_formula(e); }
  Condition simplify(Condition condition);
  Interval range_of(Expr e);
  /// A size at which a condition on one symbol holds, if a short search finds one.
  std::optional<std::int64_t> find_example(Condition condition);

 private:
  // facts.cc
  bool learn_about_one_symbol(Condition condition);
  void learn_non_negative(Expr e);
  void learn_zero(Expr e);
  void revisit_clauses();
  void replace(const Atom* atom, Expr value);
  const SizeSet& domain_of(Expr e);

  // simplify.cc
  Expr simplify_formula(Expr e);
  Expr simplify_atom(const Atom* atom);
  Expr simplify_operation(const Atom* atom);
  Expr drop_losers(Opcode op, std::vector<Expr> operands);
  Expr settle_broadcast(std::vector<Expr> operands);
  Expr settle_test(const Atom* test);
  Expr settle_one_symbol(Expr e);

  // fit.cc
  std::optional<Expr> as_linear(Expr e);
  std::optional<Expr> as_staircase(Expr e);

  // prove.cc
  bool is_non_negative(Expr e);
  bool search_non_negative(Expr e, int depth);
  bool bound_atom(Expr e, const Atom* atom, int depth);
  Interval range_of(const Atom* atom);

  struct Knowledge {
    /// Solved symbols and atoms, and conditions that are known to be 0 or 1.
    std::unordered_map<const Atom*, Expr> replacements;
    std::unordered_map<std::int32_t, SizeSet> domains;
    std::unordered_map<const Sum*, Interval> bounds;
    /// Formulas that are at least 0, under each monomial they hold.
    std::unordered_map<const Monomial*, std::vector<Expr>> inequalities;
    /// The latest disjunctions over several symbols, which a new fact may leave one alternative.
    std::vector<const Atom*> clauses;
  };
  struct Memo {
    std::unordered_map<const Sum*, Expr> sums;
    std::unordered_map<const Atom*, Expr> atoms;
    std::unordered_map<const Sum*, Interval> sum_ranges;
    std::unordered_map<const Atom*, Interval> atom_ranges;
    std::unordered_map<Expr, bool, ExprHash> signs;
    std::unordered_map<Expr, Condition, ExprHash> decisions;
  };

  Knowledge known_;
  Memo memo_;
  int steps_left_ = 0;
  int nesting_ = 0;
};

/// Instructions that one question about a single symbol may run.
inline constexpr std::int64_t kSweepBudget = 100'000;

/// Whether a formula has one symbol, and is small enough to sweep.
bool can_sweep(Expr e);

}  // namespace shapewright::symbolic
