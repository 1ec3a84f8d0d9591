#include "ops/index_pattern.h"

#include <algorithm>
#include <utility>

#include "ops/elements.h"
#include "symbolic/scope.h"

namespace shapewright {
namespace {

// Beyond this, the extremes of symbolic elements are a formula too long to be of use.
constexpr std::size_t kMaxSymbolicElements = 16;
constexpr std::int64_t kMaxColumns = 8;

void widen(Extremes& extremes, Expr element) {
  extremes = {min(extremes.min, element), max(extremes.max, element)};
}

template <class At>
std::optional<Ramp> fit_ramp(const std::vector<std::int64_t>& dims, const At& at) {
  const std::vector<std::int64_t> strides = strides_of(dims);
  Ramp ramp{at(0), {}};
  for (std::size_t k = 0; k < dims.size(); ++k) {
    ramp.steps.push_back(dims[k] > 1 ? at(strides[k]) - ramp.base : 0);
  }
  for (std::int64_t flat = 1; !dims.empty() && flat < dims[0] * strides[0]; ++flat) {
    // Each element is one step from its neighbour along its last axis with a non-zero index.
    std::size_t k = dims.size() - 1;
    while (flat / strides[k] % dims[k] == 0) --k;
    if (at(flat) != at(flat - strides[k]) + ramp.steps[k]) return std::nullopt;
  }
  return ramp;
}

template <class At>
IndexPattern scan(const std::vector<std::int64_t>& dims, std::int64_t count, const At& at) {
  IndexPattern pattern{{at(0), at(0)}};
  const std::int64_t width = dims.empty() || dims.back() > kMaxColumns ? 0 : dims.back();
  for (std::int64_t i = 0; i < count; ++i) {
    widen(pattern.extremes, at(i));
    if (i < width) pattern.columns.push_back({at(i), at(i)});
    if (width > 0) widen(pattern.columns[static_cast<std::size_t>(i % width)], at(i));
  }
  try {
    pattern.ramp = fit_ramp(dims, at);
  } catch (const SizeOverflowError&) {
    pattern.ramp.reset();
  }
  return pattern;
}

}  // namespace

bool may_have_pattern(OpContext& op, std::size_t input) {
  if (!op.has_shape(input)) return false;
  const Value& value = op.input(input);
  return (value.pattern || value.elements || (value.constant != nullptr && value.constant->data)) &&
         (is_integer(value.dtype) || value.dtype == DType::kBool);
}

const IndexPattern* pattern_of(OpContext& op, std::size_t input) {
  if (!may_have_pattern(op, input)) return nullptr;
  Value& value = op.input(input);
  if (value.pattern) return value.pattern.get();
  const std::optional<std::vector<std::int64_t>> dims = constant_dims(op.shape(input));
  const std::int64_t count = element_count(op.shape(input)).constant().value_or(0);
  if (!dims || count == 0) return nullptr;
  if (value.elements) {
    const Elements& elements = *value.elements;
    if (elements.size() > kMaxSymbolicElements && !constant_dims(elements)) return nullptr;
    const auto at = [&](std::int64_t i) { return elements[static_cast<std::size_t>(i)]; };
    value.pattern = std::make_shared<const IndexPattern>(scan(*dims, count, at));
  } else {
    const auto at = [&](std::int64_t i) { return Expr(value.constant->integer_at(i)); };
    value.pattern = std::make_shared<const IndexPattern>(scan(*dims, count, at));
  }
  return value.pattern.get();
}

void set_ramp(OpContext& op, std::size_t output, Ramp ramp) {
  std::optional<Shape>& known_shape = op.output(output).shape;
  if (!known_shape) return;
  Shape& shape = *known_shape;
  try {
    ramp.base = op.simplify(ramp.base);
    Extremes extremes{ramp.base, ramp.base};
    for (std::size_t k = 0; k < shape.size(); ++k) {
      shape[k] = op.simplify(shape[k]);
      const Expr step = ramp.steps[k] = shape[k] == 1 ? 0 : op.simplify(ramp.steps[k]);
      extremes.min = extremes.min + op.simplify(min(step, 0)) * (shape[k] - 1);
      extremes.max = extremes.max + op.simplify(max(step, 0)) * (shape[k] - 1);
    }
    if (const auto dims = listable_dims(shape)) {
      op.set_elements(output, list_ramp(ramp, *dims));
    }
    op.output(output).pattern = std::make_shared<const IndexPattern>(extremes, std::move(ramp));
  } catch (const SizeOverflowError&) {
    // Values may wrap around; then nothing is known of them.
    op.output(output).pattern.reset();
  }
}

void set_extremes(OpContext& op, std::size_t output, Extremes extremes) {
  extremes = {op.simplify(extremes.min), op.simplify(extremes.max)};
  const std::optional<Shape>& shape = op.output(output).shape;
  if (extremes.min == extremes.max && shape) {
    set_ramp(op, output, {extremes.min, std::vector<Expr>(shape->size(), 0)});
  } else {
    op.output(output).pattern = std::make_shared<const IndexPattern>(extremes);
  }
}

std::optional<Ramp> broadcast_ramp(OpContext& op, std::size_t input, const Shape& shape) {
  const IndexPattern* pattern = pattern_of(op, input);
  if (pattern == nullptr || !pattern->ramp) return std::nullopt;
  const Shape& own = op.shape(input);
  const std::size_t lead = shape.size() - own.size();
  Ramp ramp{pattern->ramp->base, std::vector<Expr>(lead, 0)};
  for (std::size_t k = 0; k < own.size(); ++k) {
    const Expr step = pattern->ramp->steps[k];
    const bool stays = step == 0 || op.proves(eq(own[k], shape[lead + k]));
    ramp.steps.push_back(stays ? step : select(eq(own[k], 1), 0, step));
  }
  return ramp;
}

void require_indices_within(OpContext& op, std::size_t input, Expr lowest, Expr size) {
  if (const IndexPattern* pattern = pattern_of(op, input)) {
    require_indices_within(op, input, pattern->extremes, lowest, size);
  }
}

void require_indices_within(OpContext& op, std::size_t input, const Extremes& indices, Expr lowest,
                            Expr size) {
  const Condition empty = is_empty(op.shape(input));
  constexpr std::string_view kMessage =
      "index {} in \"{}\" is out of bounds for an axis of size {}";
  op.require(empty || lt(indices.max, size), kMessage, indices.max, op.input_name(input), size);
  op.require(empty || ge(indices.min, lowest), kMessage, indices.min, op.input_name(input), size);
}

}  // namespace shapewright
