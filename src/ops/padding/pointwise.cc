#include "ops/padding/pointwise.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "ops/index_pattern.h"
#include "ops/padding/contents.h"
#include "ops/padding/guards.h"
#include "ops/padding/positions.h"
#include "ops/padding/reduce.h"

namespace shapewright::padding {
namespace {

template <class Function>
void map(Context& pad, const Function& function, TermPtr term = nullptr) {
  State y = pointwise(pad, [&](std::span<const Bounds> x) { return function(x[0]); }, 1);
  y.term = std::move(term);
  pad.set(0, std::move(y));
}

bool is_order(Binary what) { return what >= Binary::kLess && what <= Binary::kGreaterOrEqual; }

// A causal mask compares two ranges.
std::optional<State> compare_ramps(Context& pad, Binary what) {
  const Shape& shape = pad.shape(0);
  std::optional<Ramp> a = broadcast_ramp(pad.op, 0, shape);
  std::optional<Ramp> b = a ? broadcast_ramp(pad.op, 1, shape) : std::nullopt;
  if (!b) return std::nullopt;
  if (what == Binary::kLess || what == Binary::kLessOrEqual) std::swap(a, b);
  const bool or_equal = what == Binary::kLessOrEqual || what == Binary::kGreaterOrEqual;
  Ramp lead{a->base - b->base + (or_equal ? 1 : 0)};
  for (std::size_t k = 0; k < shape.size(); ++k) lead.steps.push_back(a->steps[k] - b->steps[k]);
  if (!pad.runs.is_same(lead)) return std::nullopt;
  pad.skip(0);
  pad.skip(1);
  return from_split(pad.runs, shape, {std::move(lead), Bounds::of(1), Bounds::of(0)});
}

// Speech models make their mask as `range(time) < lengths`, or as `range(time) + 1 <= lengths`.
void refine_by_lengths(Context& pad, Binary what, std::size_t lengths, State& mask) {
  const bool is_below = (what == Binary::kLess || what == Binary::kLessOrEqual) == (lengths == 1);
  const bool is_strict = what == Binary::kLess || what == Binary::kGreater;
  std::optional<Ramp> positions = broadcast_ramp(pad.op, 1 - lengths, pad.shape(0));
  if (positions && is_below != is_strict) positions->base = positions->base - 1;
  const std::optional<std::size_t> axis = positions ? counting_axis(*positions) : std::nullopt;
  const std::size_t rank = mask.axes.size();
  if (!axis || !pad.op.input(lengths).from_data || !mask.axes[*axis][0].grows) return;
  const State& given = pad.input(lengths);
  const std::size_t missing = rank - given.axes.size();
  if (!given.is_full()) return;
  if (*axis >= missing) {
    const Factor& along = given.axes[*axis - missing][0];
    if (along.size != 1 && !along.is_flat) return;
  }
  if (!pad.runs.reads_lengths || !guard_lengths(pad, given, size_of(mask.axes[*axis]))) return;
  const State before = mask;
  mask = tabulate(before.axes, [&](Zones zones) {
    Bounds bounds = before.at(zones);
    // Which positions are open is up to the data, as with a mask that is an input, unless a padded
    // row has a length of its own.
    bounds.by_position = false;
    for (std::size_t k = missing; k < rank; ++k) {
      const Factor& own = given.axes[k - missing][0];
      if (k != *axis && !zones[k].is_valid() && own.size != 1 && !own.is_flat)
        bounds.by_position = true;
    }
    const bool is_tail = !std::exchange(zones[*axis], kValid).is_valid();
    return is_tail && are_valid(zones) ? Bounds::of(is_below ? 0 : 1) : bounds;
  });
}

// A test that reads a row's own padding, as one of segment ids does, may close that whole row
// although it closes no valid one.
State tested_in_tails(Context& pad, const State& mask, std::vector<Operand> operands) {
  align(pad, pad.shape(0), operands, Fresh::kRepeated);
  const auto reads_tail = [](const Operand& operand, const Zones& zones) {
    return std::ranges::any_of(operand.zones_for(zones), &Zone::in_tail);
  };
  return tabulate(mask.axes, [&](const Zones& zones) {
    Bounds bounds = mask.at(zones);
    for (const Operand& operand : operands)
      bounds.by_position = bounds.by_position || reads_tail(operand, zones);
    return bounds;
  });
}

void check_divisor(Context& pad, const Bounds& divisor) {
  if (divisor.is(0) && is_integer(pad.op.dtype(1)))
    pad.runs.failure = pad.here("divides by padding that is 0", Cause::Kind::kUnknown);
}

State divide(Context& pad) {
  const Shape& shape = pad.shape(0);
  std::vector operands{kept(pad.input(0), shape.size()), kept(pad.input(1), shape.size())};
  const Operand& divisor = operands[1];
  return tabulate(align(pad, shape, operands, Fresh::kRepeated), [&](const Zones& zones) {
    const Bounds a = operands[0].at(zones);
    const Bounds b = divisor.at(zones);
    bool is_true_divisor = divisor.state->is_full();
    for (const int role : divisor.roles)
      is_true_divisor =
          is_true_divisor && (role < 0 || zones[static_cast<std::size_t>(role)].is_valid());
    if (!is_true_divisor || !b.may_be(0) || !a.is_finite()) {
      check_divisor(pad, b);
      return a / b;
    }
    // The true run divides by the same numbers, and stays finite.
    return b.lo >= 0 ? sum_of(a) : a.is(0) ? a : Bounds();
  });
}

}  // namespace

State pointwise(Context& pad, const BoundsRule& rule, std::size_t count) {
  std::vector<Operand> operands;
  for (std::size_t i = 0; i < std::min(count, pad.op.input_count()); ++i)
    operands.push_back(kept(pad.input(i), pad.shape(0).size()));
  const State y = combine(pad, pad.shape(0), operands, rule, Fresh::kRepeated);
  const bool may_be_mask = pad.op.output(0).dtype == DType::kBool || pad.op.node().op == "Log";
  return may_be_mask ? tested_in_tails(pad, y, std::move(operands)) : y;
}

void finite_function(Context& pad) { pad.set(0, pointwise(pad, mix)); }

void keeps_zero(Context& pad) {
  pad.set(0, pointwise(pad, [](std::span<const Bounds> x) {
            return x[0].is(0) && mix(x).is_finite() ? x[0] : mix(x);
          }));
}

void wild_function(Context& pad) {
  pad.set(0, pointwise(pad, [](std::span<const Bounds>) { return Bounds::anything(); }));
}

void squashes(Context& pad) {
  map(pad, [](const Bounds& x) {
    return Bounds{x.lo < 0 ? -1.0 : 0, x.hi > 0 ? 1.0 : 0, x.may_be_nan};
  });
}

void gates(Context& pad) {
  map(pad, [](const Bounds& x) { return Bounds{0, 1, x.may_be_nan}; });
}

void follow_unary(Context& pad, Unary what) {
  map(pad, [&](const Bounds& x) { return apply(what, x); }, unary_term(pad, what));
}

void follow_binary(Context& pad, Binary what) {
  if (std::optional<State> mask = is_order(what) ? compare_ramps(pad, what) : std::nullopt)
    return pad.set(0, *std::move(mask));
  const bool is_square = what == Binary::kMul && pad.op.node().inputs[0] == pad.op.node().inputs[1];
  const auto rule = [&](std::span<const Bounds> x) {
    if (what == Binary::kMod || what == Binary::kFmod) check_divisor(pad, x[1]);
    if (is_square) return abs(x[0]) * abs(x[0]);
    return std::accumulate(x.begin() + 1, x.end(), x[0],
                           [&](const Bounds& a, const Bounds& b) { return apply(what, a, b); });
  };
  State result = what == Binary::kDiv ? divide(pad) : pointwise(pad, rule);
  for (const std::size_t lengths : {0U, 1U}) {
    if (is_order(what)) refine_by_lengths(pad, what, lengths, result);
  }
  result.term = binary_term(pad, what);
  pad.set(0, std::move(result));
}

void follow_cast(Context& pad) {
  if (pad.op.has(1)) pad.skip(1);
  const bool is_text = pad.op.dtype(0) == DType::kString;
  map(pad, [&](const Bounds& x) { return is_text ? Bounds::anything() : x; }, cast_term(pad));
}

void follow_clip(Context& pad) {
  constexpr float kNone = std::numeric_limits<float>::infinity();
  const Bounds lowest = pad.parameter(1, pad.op.float_attr("min", -kNone));
  const Bounds highest = pad.parameter(2, pad.op.float_attr("max", kNone));
  const auto clip = [&](const Bounds& x) {
    // ONNX Runtime takes a missing limit to be the largest finite number.
    Bounds clipped = min(max(x, lowest), highest);
    if (clipped.hi == -kInfinity) clipped.hi = -kLoose;
    if (clipped.lo == kInfinity) clipped.lo = kLoose;
    return clipped;
  };
  map(pad, clip, clip_term(pad, lowest, highest));
}

void follow_exp(Context& pad) {
  map(pad, [&](const Bounds& x) {
    if (x.is(-kInfinity) || is_sunk(pad, x)) return Bounds::of(0);
    const bool overflows =
        x.hi == kInfinity || !stored_as(Bounds::of(std::exp(x.lo)), pad.op.dtype(0)).is_finite();
    return Bounds{x.lo >= 0 ? 0.5 : 0, overflows ? kInfinity : kLarge, x.may_be_nan};
  });
}

void follow_log(Context& pad) {
  map(pad, [](const Bounds& x) {
    if (x.lo < 0 || x.may_be_nan) return Bounds::anything();
    if (x.is(0)) return Bounds::of(-kInfinity);
    return Bounds{x.lo == 0 ? -kInfinity : -kLarge, x.hi <= 1 ? 0 : std::max(x.hi, kLarge)};
  });
}

void follow_pow(Context& pad) {
  pad.set(0, pointwise(pad, [](std::span<const Bounds> x) {
            const Bounds& base = x[0];
            const Bounds& power = x[1];
            if (!base.is_finite() || !power.is_finite()) return Bounds::anything();
            if (base.is(0) && power.lo > 0) return base;
            if (power.is(0.5)) return apply(Unary::kSqrt, base);
            if (base.lo > 0 || (base.lo == 0 && power.lo >= 0)) return Bounds{0, kLarge};
            if (!power.is_point() || power.lo < 0 || power.lo != std::floor(power.lo))
              return Bounds::anything();
            return std::fmod(power.lo, 2) == 0 ? Bounds{0, kLarge} : Bounds();
          }));
}

void follow_is_nan(Context& pad) {
  // Valid elements may well be NaN here, in a model that goes on to replace them.
  State result = pointwise(pad, [](std::span<const Bounds>) { return truth(true, true); });
  result.nan_test_of = pad.shared_input(0);
  pad.set(0, std::move(result));
}

void follow_is_inf(Context& pad) {
  map(pad, [](const Bounds& x) { return truth(true, std::isinf(x.lo) || std::isinf(x.hi)); });
}

void follow_where(Context& pad) {
  const bool replaces_nan = pad.input(0).nan_test_of == pad.shared_input(2);
  State y = pointwise(pad, [&](std::span<const Bounds> x) {
    if (replaces_nan) return join(x[1], {x[2].lo, x[2].hi, false, x[2].level});
    if (x[0].is_point()) return x[x[0].is(0) ? 2 : 1];
    return join(x[1], x[2]);
  });
  y.term = where_term(pad);
  pad.set(0, std::move(y));
}

}  // namespace shapewright::padding
