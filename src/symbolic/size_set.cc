#include "symbolic/size_set.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "symbolic/compile.h"

namespace shapewright::symbolic {
namespace {

using program::Instruction;
using program::kUndefined;
using program::Opcode;

constexpr std::int64_t kMaxPeriod = 8192;
constexpr std::int64_t kForever = kInt64Max;
// Sizes beyond this do not occur, and staying below it keeps the arithmetic on them from
// overflowing.
constexpr std::int64_t kFar = std::int64_t{1} << 61;

/// Evaluates a program at one size, along with how each register changes per step of the period.
class SlopeEvaluator {
 public:
  explicit SlopeEvaluator(Expr e)
      : compiled_(compile({&e, 1}, [](std::int32_t) { return 0; })),
        values_(compiled_.code.size()),
        slopes_(compiled_.code.size()) {}

  void run(std::int64_t size, std::int64_t period) {
    steps_ = kForever;
    refinement_ = 1;
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const Instruction& step = compiled_.code[i];
      const bool is_symbol = step.op == Opcode::kSymbol;
      values_[i] = is_symbol ? size
                             : program::apply(step.op, values_[step.a], values_[step.b],
                                              values_[step.c], step.immediate);
      slopes_[i] = is_symbol ? period : slope_of(step, values_[i]);
    }
  }

  std::int64_t cost() const { return std::ssize(values_); }
  std::int64_t value() const { return values_[compiled_.results[0]]; }
  std::int64_t slope() const { return slopes_[compiled_.results[0]]; }
  /// For how many further steps the slopes hold.
  std::int64_t steps() const { return steps_; }
  /// A period this many times longer would make a floor linear.
  std::int64_t refinement() const { return refinement_; }

 private:
  std::int64_t stay() {
    steps_ = 0;
    return 0;
  }

  // Ends the piece before `value >= 0` changes.
  void keep_sign(std::int64_t value, std::int64_t slope) {
    if (value >= 0 && slope < 0) steps_ = std::min(steps_, value / -slope);
    if (value < 0 && slope > 0) steps_ = std::min(steps_, (-1 - value) / slope);
  }

  // Ends the piece before `value == 0` changes.
  void keep_zero(std::int64_t value, std::int64_t slope) {
    if (slope == 0 || value % slope != 0) return;
    keep_sign(value, slope);
    keep_sign(-value, -slope);
  }

  std::int64_t checked(std::int64_t slope) { return slope == kUndefined ? stay() : slope; }

  std::int64_t slope_of(const Instruction& step, std::int64_t result) {
    if (step.op == Opcode::kConstant) return 0;
    const std::int64_t a = values_[step.a];
    const std::int64_t b = values_[step.b];
    const std::int64_t da = slopes_[step.a];
    const std::int64_t db = slopes_[step.b];
    if (step.op == Opcode::kSelect) return a != 0 ? db : slopes_[step.c];
    if (da == 0 && db == 0) return 0;
    if (result == kUndefined) return stay();
    const auto combine = [](Opcode op, std::int64_t x, std::int64_t y, std::int64_t factor = 0) {
      return program::apply(op, x, y, x, factor);
    };
    switch (step.op) {
      case Opcode::kCopy:
        return da;
      case Opcode::kAddScaled:
        return checked(combine(step.op, da, db, step.immediate));
      case Opcode::kMultiply:
        if (da != 0 && db != 0) return stay();
        return checked(da != 0 ? combine(step.op, da, b) : combine(step.op, a, db));
      case Opcode::kFloorDiv:
        return db != 0 || b < 0 ? stay() : quotient_slope(a, da, b);
      case Opcode::kMin:
      case Opcode::kMax: {
        const std::int64_t gap = combine(Opcode::kAddScaled, a, b, -1);
        const std::int64_t drift = combine(Opcode::kAddScaled, da, db, -1);
        if (gap == kUndefined || drift == kUndefined) return stay();
        keep_sign(gap, drift);
        return (gap >= 0) == (step.op == Opcode::kMax) ? da : db;
      }
      case Opcode::kBroadcast:
        if (a == kUndefined + 1) return stay();
        keep_zero(a - 1, da);
        return a == 1 ? db : da;
      case Opcode::kNonNegative:
        keep_sign(a, da);
        return 0;
      case Opcode::kZero:
      case Opcode::kNonZero:
        keep_zero(a, da);
        return 0;
      default:
        return stay();
    }
  }

  std::int64_t quotient_slope(std::int64_t a, std::int64_t da, std::int64_t divisor) {
    if (da % divisor == 0) return da / divisor;
    if (refinement_ == 1) refinement_ = divisor / std::gcd(da, divisor);
    const std::int64_t remainder = remainder_of(a, divisor);
    keep_sign(remainder, da);
    keep_sign(remainder - divisor, da);
    return 0;
  }

  Compiled compiled_;
  std::vector<std::int64_t> values_;
  std::vector<std::int64_t> slopes_;
  std::int64_t steps_ = 0;
  std::int64_t refinement_ = 1;
};

std::int64_t last_within(std::int64_t first, std::int64_t limit, std::int64_t period) {
  return limit == kForever ? limit : limit - (limit - first) % period;
}

SizeSet with_period(const SizeSet& set, std::int64_t period) {
  SizeSet result{.period = period, .exact_up_to = set.exact_up_to};
  for (const Progression part : set.parts) {
    for (std::int64_t first = part.first; first < part.first + period && first <= part.last;
         first += set.period) {
      result.parts.push_back({first, last_within(first, part.last, period)});
    }
  }
  std::ranges::sort(result.parts, {}, [&](Progression part) {
    return std::pair(remainder_of(part.first, period), part.first);
  });
  return result;
}

}  // namespace

SizeSet SizeSet::of(Interval range) {
  if (range.lo > range.hi) return {};
  return {.parts = {{std::clamp(range.lo, -kFar, kFar), range.hi < kFar ? range.hi : kForever}}};
}

bool SizeSet::contains(std::int64_t size) const { return at_or_below(size) == size; }

Interval SizeSet::hull() const {
  Interval result{kInt64Max, kInt64Min};
  for (const Progression part : parts) result = symbolic::hull(result, {part.first, part.last});
  return result;
}

std::optional<std::int64_t> SizeSet::at_or_below(std::int64_t size) const {
  std::optional<std::int64_t> best;
  for (const Progression part : parts) {
    if (part.first > size) continue;
    const std::int64_t member = last_within(part.first, std::min({size, part.last, kFar}), period);
    best = std::max(best.value_or(member), member);
  }
  return best;
}

std::optional<std::int64_t> SizeSet::at_or_above(std::int64_t size) const {
  std::optional<std::int64_t> best;
  for (const Progression part : parts) {
    if (part.last < size || size > kFar) continue;
    const std::int64_t member =
        size <= part.first ? part.first : size + remainder_of(part.first - size, period);
    best = std::min(best.value_or(member), member);
  }
  return best;
}

Sweep sweep(Expr e, const SizeSet& domain, std::int64_t budget,
            const std::function<bool(const Piece&, std::int64_t period)>& stop) {
  SlopeEvaluator evaluator(e);
  SizeSet refined;
  const SizeSet* sizes = &domain;
  Sweep result{.period = domain.period};
  std::int64_t allowance = 0;
  for (std::size_t index = 0; index < sizes->parts.size();) {
    const std::int64_t period = result.period;
    Progression rest = sizes->parts[index++];
    // Each residue gets its share, so that what was checked is every size up to some limit.
    if (index == 1 || (rest.first - sizes->parts[index - 2].first) % period != 0) {
      allowance = budget / evaluator.cost() / std::min(period, std::ssize(sizes->parts));
    }
    for (; rest.first <= rest.last; --allowance) {
      if (allowance <= 0 || rest.first >= kFar) {
        result.pieces.push_back({.sizes = rest, .is_skipped = true});
        result.is_complete = false;
        break;
      }
      evaluator.run(rest.first, period);
      const std::int64_t factor = evaluator.refinement();
      if (factor > 1 && factor <= kMaxPeriod / period && rest.last > rest.first + period * factor &&
          factor * 4 <= allowance) {
        refined = with_period(*sizes, period * factor);
        sizes = &refined;
        result = {.period = refined.period};
        index = 0;
        break;
      }
      Piece piece{.sizes = rest, .slope = evaluator.slope()};
      if (evaluator.steps() < (std::min(rest.last, kFar) - rest.first) / period) {
        piece.sizes.last = rest.first + evaluator.steps() * period;
      }
      if (evaluator.value() != kUndefined) piece.value = evaluator.value();
      result.pieces.push_back(piece);
      const bool stops = stop && stop(piece, period);
      result.is_complete = result.is_complete && piece.value && !stops;
      if (stops) return result;
      if (piece.sizes.last == kForever) break;
      rest.first = piece.sizes.last + period;
    }
  }
  return result;
}

Sweep sweep_whole(Expr e, const SizeSet& domain, std::int64_t budget,
                  const std::function<bool(const Piece&, std::int64_t period)>& stop) {
  constexpr std::int64_t kMaxLonePieces = 16;
  const bool is_long = !domain.empty() && domain.hull().hi - budget > domain.hull().lo;
  std::int64_t lone_pieces = 0;
  return sweep(e, domain, budget, [&](const Piece& piece, std::int64_t period) {
    lone_pieces = piece.sizes.first == piece.sizes.last ? lone_pieces + 1 : 0;
    return (stop && stop(piece, period)) || (is_long && lone_pieces > kMaxLonePieces);
  });
}

SizeSet narrow(const SizeSet& domain, Condition condition, std::int64_t budget) {
  const Sweep swept = sweep(condition.value(), domain, budget);
  SizeSet result{.period = swept.period, .exact_up_to = domain.exact_up_to};
  for (const Piece& piece : swept.pieces) {
    if (piece.is_skipped) {
      result.exact_up_to = std::min(result.exact_up_to, piece.sizes.first - 1);
    } else if (piece.value != 1) {
      continue;
    }
    if (!result.parts.empty() && result.parts.back().last == piece.sizes.first - result.period) {
      result.parts.back().last = piece.sizes.last;
    } else {
      result.parts.push_back(piece.sizes);
    }
  }
  return result;
}

}  // namespace shapewright::symbolic
