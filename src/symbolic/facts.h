#pragma once

#include <cstdint>
#include <memory>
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
  Facts() = default;
  Facts(Facts&&) = default;
  Facts& operator=(Facts&&) = default;

  /// Takes a condition as true from now on.
  void learn(Condition condition);
  /// These facts and `condition`. What the result learns stays with it.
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
  Facts supposing(Condition condition) const;
  Facts layered(Condition condition, bool is_trial) const;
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

  /// A layer over the knowledge of the enclosing branch, so that entering a branch copies little.
  struct Knowledge {
    std::shared_ptr<const Knowledge> outer;
    /// Solved symbols and atoms, and conditions that are known to be 0 or 1.
    std::unordered_map<const Atom*, Expr> replacements;
    std::unordered_map<std::int32_t, SizeSet> domains;
    std::unordered_map<const Sum*, Interval> bounds;
    /// Formulas that are at least 0, under each monomial they hold.
    std::unordered_map<const Monomial*, std::vector<Expr>> inequalities;
    /// The latest disjunctions over several symbols, which a new fact may leave one alternative.
    std::vector<const Atom*> clauses;
    bool has_inequalities = false;

    /// The innermost entry for a key in one of the maps, or null.
    template <class Map>
    const typename Map::mapped_type* find(Map Knowledge::* map, typename Map::key_type key) const {
      for (const Knowledge* layer = this; layer != nullptr; layer = layer->outer.get()) {
        if (const auto found = (layer->*map).find(key); found != (layer->*map).end())
          return &found->second;
      }
      return nullptr;
    }
  };
  struct Memo {
    std::unordered_map<const Sum*, Expr> sums;
    std::unordered_map<const Atom*, Expr> atoms;
    std::unordered_map<const Sum*, Interval> sum_ranges;
    std::unordered_map<const Atom*, Interval> atom_ranges;
    std::unordered_map<Expr, bool, ExprHash> signs;
    std::unordered_map<Expr, Condition, ExprHash> decisions;
  };

  std::shared_ptr<Knowledge> known_ = std::make_shared<Knowledge>();
  Memo memo_;
  int steps_left_ = 0;
  /// Made to try one thing against another. It makes no such trials itself, as they would multiply.
  bool is_trial_ = false;
};

/// Instructions that one question about a single symbol may run.
inline constexpr std::int64_t kSweepBudget = 100'000;

/// Whether a formula has one symbol, and is small enough to sweep.
bool can_sweep(Expr e);

}  // namespace shapewright::symbolic
