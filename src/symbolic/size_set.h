#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "shapewright/expr.h"
#include "symbolic/interval.h"

// Exact answers about formulas in one symbol.
//
// With divisors that are numbers, such a formula is piecewise linear on each residue class of some
// period. Evaluating it together with its slope, and with how long that slope lasts, therefore
// covers infinitely many sizes in a few steps. Products and floats go one size at a time, under a
// budget.

namespace shapewright::symbolic {

/// first, first + period, ... up to last, which is kInt64Max if they never end.
struct Progression {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

/// A set of integers with a smallest member, as disjoint progressions of one period.
struct SizeSet {
  std::int64_t period = 1;
  /// Those of one residue are adjacent and ascending.
  std::vector<Progression> parts;
  /// Beyond this size, the set may hold sizes that fail a condition it was narrowed by.
  std::int64_t exact_up_to = kInt64Max;

  static SizeSet of(Interval range);
  bool empty() const { return parts.empty(); }
  bool contains(std::int64_t size) const;
  Interval hull() const;
  /// The nearest members on either side of `size`, itself included.
  std::optional<std::int64_t> at_or_below(std::int64_t size) const;
  std::optional<std::int64_t> at_or_above(std::int64_t size) const;
};

/// On `sizes`, a formula is `value` at the first and grows by `slope` at each next.
struct Piece {
  Progression sizes;
  /// Empty where it is undefined, or where the budget ran out.
  std::optional<std::int64_t> value;
  std::int64_t slope = 0;
  bool is_skipped = false;
};

struct Sweep {
  std::int64_t period = 1;
  std::vector<Piece> pieces;
  /// The pieces cover the whole domain, and each has a value.
  bool is_complete = true;
};

/// Cuts a formula in one symbol into pieces, running at most about `budget` instructions. It ends
/// early, incomplete, at a piece for which `stop` says so.
Sweep sweep(Expr e, const SizeSet& domain, std::int64_t budget,
            const std::function<bool(const Piece&, std::int64_t period)>& stop = {});

/// The same for a caller that has no use for an incomplete sweep: it gives up as soon as the
/// formula turns out to go one size at a time, over more sizes than the budget allows.
Sweep sweep_whole(Expr e, const SizeSet& domain, std::int64_t budget,
                  const std::function<bool(const Piece&, std::int64_t period)>& stop = {});

/// The members of `domain` at which a condition on one symbol holds.
SizeSet narrow(const SizeSet& domain, Condition condition, std::int64_t budget);

}  // namespace shapewright::symbolic
