#include <algorithm>

#include "analysis/analysis.h"
#include "analysis/legal_ranges.h"
#include "symbolic/algebra.h"
#include "symbolic/facts.h"

namespace shapewright {
namespace {

using symbolic::Atom;
using symbolic::Opcode;
using symbolic::Origin;

constexpr int kMaxBoundSteps = 512;
// A size that is not proven to stay below this counts as unbounded.
constexpr std::int64_t kHuge = std::int64_t{1} << 40;

/// Bounds formulas from above or below by formulas in the input symbols.
class Bounder {
 public:
  std::optional<Expr> of(Expr e, bool upper) {
    if (symbolic::origin_of(e) == Origin::kInput) return e;
    if (--steps_left_ < 0) return std::nullopt;
    Expr result = symbolic::offset_of(e);
    for (const symbolic::Term& term : symbolic::terms_of(e)) {
      Expr product = term.coefficient;
      for (const Atom* atom : term.monomial->atoms) {
        const std::optional<Expr> factor = of(atom, upper == (term.coefficient > 0));
        // A product follows its factors only while none is negative.
        if (!factor || (term.atom() == nullptr && !facts_.proves(ge(atom->expr, 0))))
          return std::nullopt;
        product = product * (term.atom() == nullptr ? facts_.simplify(max(*factor, 0)) : *factor);
      }
      result = result + product;
    }
    return facts_.simplify(result);
  }

 private:
  std::optional<Expr> of(const Atom* atom, bool upper) {
    if (atom->summary.origin == Origin::kInput) return atom->expr;
    if (const std::optional<Expr> bound = from_structure(atom, upper)) return bound;
    if (upper ? !atom->range.has_hi() : !atom->range.has_lo()) return std::nullopt;
    return upper ? atom->range.hi : atom->range.lo;
  }

  std::optional<Expr> from_structure(const Atom* atom, bool upper) {
    const std::span<const Expr> args = atom->args;
    switch (atom->op) {
      case Opcode::kSymbol: {
        const auto& bound =
            symbolic::sum_of(atom->expr)->scope->symbol_at(atom->summary.first_symbol).bound;
        return upper && bound ? of(*bound, true) : std::nullopt;
      }
      case Opcode::kCopy:
        return of(args[0], upper);
      case Opcode::kFloorDiv: {
        const std::optional<Expr> dividend = of(args[0], upper);
        if (!dividend || symbolic::declared_range(args[1]).lo < 0) return std::nullopt;
        if (symbolic::origin_of(args[1]) == Origin::kInput) return floor_div(*dividend, args[1]);
        return upper ? max(*dividend, 0) : min(*dividend, 0);
      }
      case Opcode::kMin:
      case Opcode::kMax:
        return upper == (atom->op == Opcode::kMin) ? tightest(args, upper) : loosest(args, upper);
      case Opcode::kSelect:
        return loosest(args.subspan(1), upper);
      case Opcode::kBroadcast:
        return loosest(args, upper);
      default:
        return std::nullopt;
    }
  }

  std::optional<Expr> tightest(std::span<const Expr> args, bool upper) {
    std::optional<Expr> best;
    for (const Expr arg : args) {
      if (const std::optional<Expr> bound = of(arg, upper)) {
        best = upper ? min(best.value_or(*bound), *bound) : max(best.value_or(*bound), *bound);
      }
    }
    return best;
  }

  std::optional<Expr> loosest(std::span<const Expr> args, bool upper) {
    std::optional<Expr> worst;
    for (const Expr arg : args) {
      const std::optional<Expr> bound = of(arg, upper);
      if (!bound) return std::nullopt;
      worst = upper ? max(worst.value_or(*bound), *bound) : min(worst.value_or(*bound), *bound);
    }
    return worst;
  }

  symbolic::Facts facts_;
  int steps_left_ = kMaxBoundSteps;
};

// The first number in [low, high] that passes a test which `high` passes.
template <class Test>
std::int64_t first_passing(std::int64_t low, std::int64_t high, const Test& passes) {
  // Most sizes start at 0 or 1, and each test is a proof.
  for (const std::int64_t end = std::min(high, low + 2); low < end; ++low) {
    if (passes(low)) return low;
  }
  while (low < high) {
    const std::int64_t middle = low + (high - low) / 2;
    if (passes(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

}  // namespace

std::optional<Expr> upper_bound(Expr expr) {
  try {
    return Bounder().of(expr, true);
  } catch (const SizeOverflowError&) {
    return std::nullopt;
  }
}

Range LegalRanges::of(Expr dim) {
  if (const std::optional<std::int64_t> size = dim.constant()) return {*size, size};
  try {
    if (!facts_) {
      const auto learned = std::make_shared<symbolic::Facts>();
      for (const Constraint& constraint : result_->constraints) {
        if (constraint.kind == ConstraintKind::kRequirement) learned->learn(constraint.expr);
      }
      facts_ = learned;
    }
    symbolic::Facts& facts = *facts_;
    Range range{first_passing(0, kHuge, [&](std::int64_t n) { return !facts.proves(gt(dim, n)); })};
    if (facts.proves(le(dim, kHuge))) {
      range.max =
          first_passing(range.min, kHuge, [&](std::int64_t n) { return facts.proves(le(dim, n)); });
    } else if (const symbolic::Interval declared = symbolic::declared_range(dim);
               declared.has_hi()) {
      range.max = declared.hi;
    }
    return range;
  } catch (const SizeOverflowError&) {
    return {0};
  }
}

}  // namespace shapewright
