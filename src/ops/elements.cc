#include "ops/elements.h"

#include <algorithm>
#include <utility>

#include "base/checked.h"
#include "ops/index_pattern.h"

namespace shapewright {
namespace {

// The elements at the flat positions that a ramp of numbers gives.
Elements pick(const Elements& source, const Ramp& positions,
              const std::vector<std::int64_t>& dims) {
  Elements picked = list_ramp(positions, dims);
  for (Expr& element : picked) {
    element = source.at(static_cast<std::size_t>(element.constant().value_or(0)));
  }
  return picked;
}

Ramp view_of(const Ramp& source, const View& view) {
  Ramp ramp{source.base, {}};
  for (std::size_t k = 0; k < view.origin.size(); ++k) {
    ramp.base = ramp.base + view.origin[k] * source.steps[k];
  }
  for (const View::Walk& walk : view.walks)
    ramp.steps.push_back(source.steps[walk.axis] * walk.step);
  return ramp;
}

// Each element of a tensor of this constant shape is its own flat position.
Ramp positions_in(const Shape& shape) {
  const std::vector<std::int64_t> strides =
      strides_of(constant_dims(shape).value_or(std::vector<std::int64_t>()));
  return {0, {strides.begin(), strides.end()}};
}

std::vector<std::size_t> long_axes(OpContext& op, const Shape& shape) {
  std::vector<std::size_t> axes;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (op.simplify(shape[k]) != 1) axes.push_back(k);
  }
  return axes;
}

std::optional<Ramp> reshape_ramp(OpContext& op, const Ramp& ramp, const Shape& from,
                                 const Shape& to) {
  const std::vector<std::size_t> before = long_axes(op, from);
  const std::vector<std::size_t> after = long_axes(op, to);
  Ramp result{ramp.base, std::vector<Expr>(to.size(), 0)};
  const auto same_dim = [&](std::size_t a, std::size_t b) { return op.proves(eq(from[a], to[b])); };
  if (std::ranges::equal(before, after, same_dim)) {
    for (std::size_t k = 0; k < after.size(); ++k) result.steps[after[k]] = ramp.steps[before[k]];
    return result;
  }
  if (before.size() > 1) return std::nullopt;
  Expr step = before.empty() ? 0 : ramp.steps[before[0]];
  for (std::size_t k = to.size(); k-- > 0; step = step * to[k]) result.steps[k] = step;
  return result;
}

}  // namespace

std::optional<std::vector<std::int64_t>> listable_dims(const Shape& shape) {
  std::int64_t count = 1;
  for (const Expr dim : shape) {
    const std::int64_t number = dim.constant().value_or(-1);
    if (number < 0 || number > kMaxFollowedElements) return std::nullopt;
    count *= std::max<std::int64_t>(number, 1);
    if (count > kMaxFollowedElements) return std::nullopt;
  }
  return constant_dims(shape);
}

std::optional<std::vector<std::int64_t>> listable_output(OpContext& op, std::size_t output) {
  std::optional<Shape>& shape = op.output(output).shape;
  if (!shape) return std::nullopt;
  for (Expr& dim : *shape) dim = op.simplify(dim);
  return listable_dims(*shape);
}

std::vector<std::int64_t> strides_of(const std::vector<std::int64_t>& dims) {
  std::vector<std::int64_t> strides(dims.size(), 1);
  for (std::size_t k = dims.size(); k-- > 1;) strides[k - 1] = checked_mul(strides[k], dims[k]);
  return strides;
}

Elements list_ramp(const Ramp& ramp, const std::vector<std::int64_t>& dims) {
  Elements elements{ramp.base};
  for (std::size_t k = 0; k < dims.size(); ++k) {
    if (dims[k] == 1) continue;
    Elements longer;
    longer.reserve(elements.size() * static_cast<std::size_t>(dims[k]));
    for (const Expr start : elements) {
      for (std::int64_t i = 0; i < dims[k]; ++i) longer.push_back(start + ramp.steps[k] * i);
    }
    elements = std::move(longer);
  }
  return elements;
}

Elements broadcast_elements(OpContext& op, std::size_t input,
                            const std::vector<std::int64_t>& dims) {
  const Shape& own = op.shape(input);
  const Elements& source = *op.elements(input);
  if (std::ranges::equal(own, dims, [](Expr a, std::int64_t b) { return a == b; })) return source;
  Ramp positions = positions_in(own);
  for (std::size_t k = 0; k < own.size(); ++k) {
    if (own[k] == 1) positions.steps[k] = 0;
  }
  positions.steps.insert(positions.steps.begin(), dims.size() - own.size(), 0);
  return pick(source, positions, dims);
}

View View::identity(std::size_t rank) {
  View view{std::vector<Expr>(rank, 0), {}};
  for (std::size_t k = 0; k < rank; ++k) view.walks.push_back({k});
  return view;
}

void view_contents(OpContext& op, std::size_t output, const View& view) {
  if (const auto dims = op.has_elements(0) ? listable_output(op, output) : std::nullopt) {
    const Ramp positions = view_of(positions_in(op.shape(0)), view);
    if (positions.base.is_constant() && constant_dims(positions.steps)) {
      op.set_elements(output, pick(*op.elements(0), positions, *dims));
      return;
    }
  }
  const IndexPattern* pattern = pattern_of(op, 0);
  if (pattern != nullptr && pattern->ramp) set_ramp(op, output, view_of(*pattern->ramp, view));
}

void reshape_contents(OpContext& op) {
  if (op.has_elements(0) && listable_output(op, 0)) {
    op.elements(0);
    op.output(0).elements = op.input(0).elements;
    return;
  }
  const IndexPattern* pattern = pattern_of(op, 0);
  const std::optional<Shape>& to = op.output(0).shape;
  if (pattern == nullptr || !to) return;
  const Shape& from = op.shape(0);
  if (auto ramp = pattern->ramp ? reshape_ramp(op, *pattern->ramp, from, *to) : std::nullopt) {
    set_ramp(op, 0, *std::move(ramp));
    return;
  }
  IndexPattern moved{pattern->extremes};
  if (!from.empty() && !to->empty() && from.back() == to->back()) moved.columns = pattern->columns;
  op.output(0).pattern = std::make_shared<const IndexPattern>(std::move(moved));
}

void keep_extremes(OpContext& op) {
  if (op.output(0).pattern || op.output(0).elements) return;
  if (const IndexPattern* pattern = pattern_of(op, 0)) set_extremes(op, 0, pattern->extremes);
}

}  // namespace shapewright
