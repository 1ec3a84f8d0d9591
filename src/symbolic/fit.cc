// Finding the simplest formula that a formula in one symbol equals. The normal form is not unique,
// and a product of two dims can be compared only if each of them has one spelling.

#include <algorithm>
#include <utility>

#include "symbolic/algebra.h"
#include "symbolic/facts.h"

namespace shapewright::symbolic {

// a*x + b, if a formula in one symbol x equals that at every possible size. So 32*(h//32) becomes h
// once h % 32 == 0 is known. A condition can only become a number.
std::optional<Expr> Facts::as_linear(Expr e) {
  if (!can_sweep(e)) return std::nullopt;
  const Atom* atom = as_atom(e);
  std::optional<std::int64_t> slope;
  if (atom != nullptr && is_boolean(atom)) slope = 0;
  std::optional<std::pair<std::int64_t, std::int64_t>> anchor;

  // Whether the line through the anchor also passes through a point `run` further and `rise`
  // higher.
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
  if (!sweep_whole(e, domain_of(e), kSweepBudget, strays).is_complete || !anchor)
    return std::nullopt;
  const Expr symbol = sum_of(e)->scope->symbol_at(summary_of(e).first_symbol).expr;
  return (symbol - anchor->first) * slope.value_or(0) + anchor->second;
}

// k * ((x + b) // d) + c, so that h - h//2 becomes ceil(h / 2).
std::optional<Expr> Facts::as_staircase(Expr e) {
  if (!can_sweep(e)) return std::nullopt;
  const SizeSet& domain = domain_of(e);
  // A staircase has no breakpoints, so each piece runs to the end of the domain.
  const std::int64_t end = domain.hull().hi;
  const auto breaks = [&](const Piece& piece, std::int64_t period) {
    return period > 1 && piece.sizes.last <= end - period;
  };
  Sweep swept = sweep_whole(e, domain, kSweepBudget, breaks);
  if (!swept.is_complete || swept.period == 1 || swept.pieces.empty()) return std::nullopt;
  std::ranges::sort(swept.pieces, {}, [](const Piece& piece) { return piece.sizes.first; });

  const Piece& first = swept.pieces[0];
  const std::int64_t start = first.value.value_or(0);
  const auto next =
      std::ranges::find_if(swept.pieces, [&](const Piece& p) { return p.value != start; });
  const bool steps_inside = next != swept.pieces.end();
  const std::int64_t step_at = steps_inside ? next->sizes.first : first.sizes.first + swept.period;
  const std::int64_t height =
      steps_inside ? checked_sub(next->value.value_or(0), start) : first.slope;
  const std::int64_t area = checked_mul(swept.period, height);
  if (first.slope == 0 || area % first.slope != 0 || area / first.slope < 2) return std::nullopt;

  const Expr symbol = sum_of(e)->scope->symbol_at(summary_of(e).first_symbol).expr;
  const Expr stairs = (floor_div(symbol - step_at, area / first.slope) + 1) * height + start;
  const auto differs = [](const Piece& piece, std::int64_t) {
    return piece.value != 0 || piece.slope != 0;
  };
  if (e != stairs && !sweep_whole(e - stairs, domain, kSweepBudget, differs).is_complete)
    return std::nullopt;
  return stairs;
}

}  // namespace shapewright::symbolic
