#include <algorithm>
#include <numeric>

#include "symbolic/algebra.h"
#include "symbolic/facts.h"

namespace shapewright::symbolic {
namespace {

constexpr int kStepsPerProof = 120;
constexpr int kMaxProofDepth = 10;

std::optional<Interval> range_from(const Sweep& swept) {
  if (!swept.is_complete || swept.pieces.empty()) return std::nullopt;
  Interval range{kInt64Max, kInt64Min};
  for (const Piece& piece : swept.pieces) {
    const auto [first, last] = piece.sizes;
    const Interval steps{0, last == kInt64Max ? last : (last - first) / swept.period};
    const std::int64_t start = piece.value.value_or(0);
    range = hull(range, Interval{start, start} + steps * Interval{piece.slope, piece.slope});
  }
  return range;
}

}  // namespace

Interval Facts::range_of(const Atom* atom) {
  if (const auto found = memo_.atom_ranges.find(atom); found != memo_.atom_ranges.end()) {
    return found->second;
  }
  Interval range = atom->range;
  if (atom->op == Opcode::kSymbol) {
    const SizeSet* domain = known_->find(&Knowledge::domains, atom->summary.first_symbol);
    if (domain != nullptr) range = intersect(range, domain->hull());
  } else if (atom->op != Opcode::kCopy) {
    std::vector<Interval> operands;
    for (const Expr arg : atom->args) {
      operands.push_back(arg.is_constant() ? declared_range(arg, takes_real(atom->op))
                                           : range_of(arg));
    }
    range = intersect(range, range_after(atom->op, operands));
  }
  if (const Interval* bound = known_->find(&Knowledge::bounds, sum_of(atom->expr))) {
    range = intersect(range, *bound);
  }
  memo_.atom_ranges.emplace(atom, range);
  return range;
}

Interval Facts::range_of(Expr e) {
  const Interval offset{offset_of(e), offset_of(e)};
  if (e.is_constant()) return offset;
  if (const auto found = memo_.sum_ranges.find(sum_of(e)); found != memo_.sum_ranges.end()) {
    return found->second + offset;
  }
  Interval range{0, 0};
  bool rises = false;
  bool falls = false;
  for (const Term& term : terms_of(e)) {
    Interval product{term.coefficient, term.coefficient};
    for (const Atom* atom : term.monomial->atoms) product = product * range_of(atom);
    range = range + product;
    (term.coefficient > 0 ? rises : falls) = true;
  }
  // Terms that cancel, as in h - 7*(h//7), make their separate ranges useless.
  if (rises && falls && can_sweep(e)) {
    range = range_from(sweep_whole(without_offset(e), domain_of(e), kSweepBudget)).value_or(range);
  }
  if (const Interval* bound = known_->find(&Knowledge::bounds, sum_of(e))) {
    range = intersect(range, *bound);
  }
  memo_.sum_ranges.emplace(sum_of(e), range);
  return range + offset;
}

bool Facts::is_non_negative(Expr e) {
  if (e.is_constant()) return offset_of(e) >= 0;
  if (const auto found = memo_.signs.find(e); found != memo_.signs.end()) return found->second;
  steps_left_ = kStepsPerProof;
  bool proven = false;
  try {
    proven = search_non_negative(e, 0);
  } catch (const SizeOverflowError&) {
    proven = false;
  }
  memo_.signs.emplace(e, proven);
  return proven;
}

bool Facts::search_non_negative(Expr e, int depth) {
  if (e.is_constant()) return offset_of(e) >= 0;
  e = scale_down(e, content_of(e));
  const Interval range = range_of(e);
  if (range.lo >= 0 || range.hi < 0) return range.lo >= 0;
  if (--steps_left_ < 0 || depth > kMaxProofDepth) return false;

  if (can_sweep(e)) {
    const auto fails = [](const Piece& piece, std::int64_t) { return piece.value != 1; };
    const Sweep swept = sweep_whole(ge(e, 0).value(), domain_of(e), kSweepBudget, fails);
    if (swept.is_complete) return true;
    // A size at which it fails settles the matter, unless a relation may rule that size out.
    if (swept.pieces.back().value == 0 && !known_->has_inequalities) return false;
  }

  // Subtract a known inequality, scaled so that a term cancels.
  for (const Term& term : terms_of(e)) {
    const std::vector<Expr>* known = known_->find(&Knowledge::inequalities, term.monomial);
    if (known == nullptr) continue;
    for (const Expr fact : *known) {
      const std::int64_t k =
          std::ranges::find(terms_of(fact), term.monomial, &Term::monomial)->coefficient;
      if ((k > 0) != (term.coefficient > 0) || origin_of(fact) > origin_of(e)) continue;
      const Expr rest = e * std::abs(k) - fact * std::abs(term.coefficient);
      if (terms_of(rest).size() <= terms_of(e).size() && search_non_negative(rest, depth + 3)) {
        return true;
      }
    }
  }

  // Replace an atom by a bound on it: the outermost first, as its bounds may cancel the others.
  std::vector<const Atom*> atoms;
  for (const Term& term : terms_of(e)) {
    for (const Atom* atom : term.monomial->atoms) {
      if (std::ranges::count(atoms, atom) == 0) atoms.push_back(atom);
    }
  }
  std::ranges::stable_sort(
      atoms, [](const Atom* a, const Atom* b) { return is_simpler(b->expr, a->expr); });
  return std::ranges::any_of(
      atoms, [&](const Atom* atom) { return steps_left_ > 0 && bound_atom(e, atom, depth + 1); });
}

bool Facts::bound_atom(Expr e, const Atom* atom, int depth) {
  const Factored parts = factor_out(e, atom);
  const auto holds_with = [&](Expr value) {
    return search_non_negative(parts.rest + parts.cofactor * value, depth);
  };
  const std::span<const Expr> args = atom->args;
  // The atom is one of these, whatever the sign of its cofactor.
  if (atom->op == Opcode::kSelect) return holds_with(args[1]) && holds_with(args[2]);
  if (atom->op == Opcode::kBroadcast && std::ranges::all_of(args, holds_with)) return true;

  const bool rises = search_non_negative(parts.cofactor, depth);
  if (!rises && !search_non_negative(-parts.cofactor, depth)) return false;
  if (atom->op == Opcode::kMin || atom->op == Opcode::kMax) {
    return rises == (atom->op == Opcode::kMax) ? std::ranges::any_of(args, holds_with)
                                               : std::ranges::all_of(args, holds_with);
  }
  if (atom->op == Opcode::kFloorDiv && range_of(args[1]).lo >= 1) {
    // x - (d - 1) <= d * (x // d) <= x, and d * e > -d is enough for a whole number e.
    const Expr d = args[1];
    const Expr product = rises ? args[0] - d + 1 : args[0];
    if (search_non_negative(parts.rest * d + parts.cofactor * product + d - 1, depth)) return true;
  }
  if (atom->op == Opcode::kSymbol && !rises) {
    const std::optional<Expr> bound = sum_of(e)->scope->symbol_at(atom->summary.first_symbol).bound;
    if (bound && holds_with(*bound)) return true;
  }
  const Interval range = range_of(atom);
  return rises ? range.has_lo() && holds_with(range.lo) : range.has_hi() && holds_with(range.hi);
}

}  // namespace shapewright::symbolic
