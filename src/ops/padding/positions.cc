#include "ops/padding/positions.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ops/padding/roles.h"

namespace shapewright::padding {
namespace {

// A mask for 8,192 positions.
constexpr std::int64_t kLargestTriangle = std::int64_t{1} << 26;

std::vector<Axis> axes_of(Runs& runs, const Shape& shape, const Ramp& ramp) {
  std::vector<Axis> axes;
  for (std::size_t k = 0; k < shape.size(); ++k)
    axes.emplace_back(1, runs.factor(shape[k]))[0].is_flat = ramp.steps.at(k) == 0;
  return axes;
}

// The diagonals of a square, as column less row, from `first` up to the next band's.
struct Band {
  std::int64_t first = 0;
  double value = 0;
};

// Empty unless it is a square of a few such bands, as causal masks and sliding windows are.
std::vector<Band> bands_of(const Constant& constant) {
  constexpr std::size_t kMostBands = 5;
  const std::size_t rank = constant.dims.size();
  if (rank < 2 || constant.count > kLargestTriangle) return {};
  const std::int64_t side = constant.dims.back();
  Constant stored = constant;
  if (!stored.data) stored.data = constant.bulk;
  if (side < 2 || constant.dims[rank - 2] != side || constant.count != side * side || !stored.data)
    return {};
  const auto at = [&](std::int64_t row, std::int64_t column) {
    const std::int64_t i = row * side + column;
    return is_float(stored.dtype) ? stored.real_at(i) : static_cast<double>(stored.integer_at(i));
  };
  std::vector<Band> bands;
  for (std::int64_t diagonal = 1 - side; diagonal < side; ++diagonal) {
    const double value = diagonal < 0 ? at(-diagonal, 0) : at(0, diagonal);
    if (bands.empty() || bands.back().value != value) bands.push_back({diagonal, value});
    if (bands.size() > kMostBands || std::isnan(value)) return {};
  }
  for (std::int64_t row = 1; row < side; ++row) {
    for (std::int64_t column = 1; column < side; ++column) {
      if (at(row, column) != at(row - 1, column - 1)) return {};
    }
  }
  return bands;
}

Ramp diagonal_ramp(const Constant& square) {
  std::vector<Expr> steps(square.dims.size() - 2, 0);
  steps.insert(steps.end(), {-1, 1});
  return {0, std::move(steps)};
}

}  // namespace

Bounds bounds_of(symbolic::Interval interval) {
  return {interval.has_lo() ? static_cast<double>(interval.lo) : -kLarge,
          interval.has_hi() ? static_cast<double>(interval.hi) : kLarge};
}

Bounds between(Runs& runs, Expr lowest, Expr highest) {
  const symbolic::Interval range{runs.facts().range_of(lowest).lo,
                                 runs.facts().range_of(highest).hi};
  // A zone that is always empty has its ends the wrong way round.
  return range.lo <= range.hi ? bounds_of(range) : Bounds();
}

std::optional<Extremes> extremes_in(Runs& runs, const Ramp& ramp, const std::vector<Axis>& axes,
                                    const Zones& zones) {
  Extremes extremes{ramp.base, ramp.base};
  for (std::size_t k = 0; k < axes.size(); ++k) {
    const Expr step = ramp.steps.at(k);
    if (step == 0) continue;
    const Expr size = only_factor(axes[k]).size;
    Expr first = zones[k].in_tail != 0 ? size : 0;
    Expr last = (zones[k].is_valid() ? size : runs.padded(size)) - 1;
    if (!runs.proves(ge(step, 0))) {
      if (!runs.proves(le(step, 0))) return std::nullopt;
      std::swap(first, last);
    }
    extremes = {extremes.min + step * first, extremes.max + step * last};
  }
  return extremes;
}

std::optional<std::size_t> counting_axis(const Ramp& ramp) {
  const auto step = std::ranges::find(ramp.steps, Expr(1));
  if (ramp.base != 0 || step == ramp.steps.end() ||
      std::ranges::count(ramp.steps, Expr(0)) + 1 != std::ssize(ramp.steps)) {
    return std::nullopt;
  }
  return static_cast<std::size_t>(step - ramp.steps.begin());
}

State from_ramp(Runs& runs, const Shape& shape, const Ramp& ramp) {
  const std::vector<Axis> axes = axes_of(runs, shape, ramp);
  State state = tabulate(axes, [&](const Zones& zones) {
    const std::optional<Extremes> extremes = extremes_in(runs, ramp, axes, zones);
    Bounds bounds = extremes ? between(runs, extremes->min, extremes->max) : Bounds();
    bounds.by_position = !bounds.is_point();
    return bounds;
  });
  state.term = term::ramp(ramp);
  return state;
}

State from_split(Runs& runs, const Shape& shape, const Split& split) {
  const std::vector<Axis> axes = axes_of(runs, shape, split.ramp);
  State state = tabulate(axes, [&](const Zones& zones) {
    const std::optional<Extremes> extremes = extremes_in(runs, split.ramp, axes, zones);
    if (extremes && runs.proves(gt(extremes->min, 0))) return split.above;
    if (extremes && runs.proves(le(extremes->max, 0))) return split.rest;
    Bounds either = join(split.above, split.rest);
    either.by_position = true;
    return either;
  });
  state.split = split;
  state.term = term::choice(term::less(term::number(0), term::ramp(split.ramp)),
                            term::between(split.above.lo, split.above.hi),
                            term::between(split.rest.lo, split.rest.hi));
  return state;
}

std::optional<Split> find_triangle(const Constant& constant) {
  const std::vector<Band> bands = bands_of(constant);
  if (bands.empty() || bands.size() > 2 || (bands.size() == 2 && bands[1].first != 1))
    return std::nullopt;
  return Split{diagonal_ramp(constant), Bounds::of(bands.back().value), Bounds::of(bands[0].value)};
}

std::optional<State> with_bands(State table, const Constant& constant) {
  const std::vector<Band> bands = bands_of(constant);
  if (bands.empty()) return std::nullopt;
  const TermPtr diagonal = term::ramp(diagonal_ramp(constant));
  Bounds& bounds = table.bounds[0] = Bounds::of(bands[0].value);
  table.term = term::number(bands[0].value);
  for (const Band& band : std::span(bands).subspan(1)) {
    table.term = term::choice(term::less(diagonal, term::number(static_cast<double>(band.first))),
                              table.term, term::number(band.value));
    bounds = join(bounds, Bounds::of(band.value));
  }
  bounds.by_position = true;
  return table;
}

}  // namespace shapewright::padding
