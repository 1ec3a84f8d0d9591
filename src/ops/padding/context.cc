#include "ops/padding/context.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "graph/source_op.h"

namespace shapewright::padding {

Bounds bounds_of(const Constant& constant) {
  if (!constant.data || constant.count == 0) return {};
  const bool is_real = is_float(constant.dtype);
  const auto at = [&](std::int64_t i) {
    return Bounds::of(is_real ? constant.real_at(i) : static_cast<double>(constant.integer_at(i)));
  };
  Bounds bounds = at(0);
  for (std::int64_t i = 1; i < constant.count; ++i) bounds = join(bounds, at(i));
  // A stored mask may close whole rows.
  bounds.by_position = !bounds.is_point() && (!is_real || !bounds.is_finite());
  return bounds;
}

Context::Context(Runs& both, OpContext& node)
    : runs(both), op(node), is_read_(node.input_count()), outputs_(node.output_count()) {}

StatePtr Context::shared_input(std::size_t i) {
  const StatePtr& state = state_of(op.input(i));
  is_read_.at(i) = true;
  if (state->lost && state->lost->kind == Cause::Kind::kSize) {
    leak(
        fmt::format("computes with {}, which depends on the padded size", quote(op.input_name(i))));
  }
  if (state->lost) throw Stop(state->lost);
  if (!state->has_axes && op.input(i).kind == ValueKind::kTensor)
    give_up("reads a tensor of unknown rank");
  return state;
}

Bounds Context::parameter(std::size_t i, double fallback) {
  if (!op.has(i)) return Bounds::of(fallback);
  require_identical(i);
  return state_of(op.input(i))->everywhere();
}

void Context::as_sizes(std::initializer_list<std::size_t> inputs) {
  for (const std::size_t i : inputs) {
    if (!op.has(i)) continue;
    const Value& value = op.input(i);
    const auto is_followed = [&](Expr e) { return runs.is_followed(e); };
    is_read_[i] = value.elements && std::ranges::all_of(*value.elements, is_followed);
  }
}

void Context::require_identical(std::size_t i) {
  if (op.input(i).constant != nullptr || state_of(op.input(i))->is_identical()) return;
  input(i);
  give_up(fmt::format("is not followed when {} is padded", quote(op.input_name(i))));
}

void Context::check_other_inputs() {
  for (std::size_t i = 0; i < is_read_.size(); ++i) {
    if (!is_read_[i] && op.has(i)) require_identical(i);
  }
}

const Shape& Context::shape(std::size_t output) {
  if (!op.output(output).shape) give_up("gives a tensor of unknown rank");
  return *op.output(output).shape;
}

void Context::set(std::size_t output, State state) {
  if (output >= outputs_.size()) return;
  const Value& value = op.output(output);
  if (!state.lost && state.has_axes && value.kind == ValueKind::kTensor) {
    if (shape(output).size() != state.axes.size()) give_up("gives a rank that is not followed");
    // The valid part of an exact tensor is that of the true run.
    Bounds& valid = state.bounds.at(0);
    if (valid.may_be_nan && state.is_full()) {
      valid = {.lo = std::clamp(valid.lo, -kLarge, 0.0),
               .hi = std::clamp(valid.hi, 0.0, kLarge),
               .has_mask = valid.has_mask};
    }
    for (Bounds& bounds : state.bounds) {
      bounds = stored_as(bounds, value.dtype);
      if (bounds.is_point()) bounds = Bounds::of(bounds.lo);
    }
  }
  if (value.kind != ValueKind::kTensor || (state.term && state.term->weight > kHeaviestTerm))
    state.term = nullptr;
  state.fills_read = fills_read;
  state.unread = is_float(value.dtype) ? unread : std::vector<const Constant*>();
  outputs_[output] = std::make_shared<const State>(std::move(state));
}

void Context::attempt(std::size_t output, const std::function<State()>& rule) {
  if (!op.wants(output)) return;
  try {
    set(output, rule());
  } catch (const Stop& stop) {
    set(output, lost(placed(stop.cause)));
  }
}

bool Context::equal(Expr a, Expr b) {
  return a == b || op.proves(eq(a, b)) || runs.proves_in_both(eq(a, b));
}

CausePtr Context::here(std::string_view reason, Cause::Kind kind) const {
  return std::make_shared<const Cause>(
      kind, std::string(op.label()),
      fmt::format("{} {} {}", printable(source_op(op.node())), quote(op.label()), reason));
}

CausePtr Context::placed(const CausePtr& cause) const {
  if (!cause->node.empty()) return cause;
  Cause own = *here(cause->reason, cause->kind);
  own.along = cause->along;
  own.keeps_places = cause->keeps_places;
  return std::make_shared<const Cause>(std::move(own));
}

const StatePtr& state_of(Value& value) {
  if (!value.padding) {
    value.padding = std::make_shared<const State>(
        value.constant != nullptr
            ? identical(value, bounds_of(*value.constant))
            : lost(std::make_shared<const Cause>(Cause::Kind::kUnknown, "",
                                                 "reads a value that could not be inferred")));
  }
  return value.padding;
}

State identical(const Value& value, Bounds bounds) {
  State state{.has_axes = value.shape.has_value(), .bounds = {stored_as(bounds, value.dtype)}};
  if (value.constant != nullptr && !value.constant->data && is_float(value.dtype))
    state.unread = {value.constant};
  for (const Expr dim : value.shape.value_or(Shape())) state.axes.push_back({{dim, dim}});
  return state;
}

State flat(Runs& runs, const Shape& shape, const Bounds& bounds) {
  std::vector<Axis> axes;
  for (const Expr dim : shape) axes.emplace_back(1, runs.factor(dim))[0].is_flat = true;
  return tabulate(std::move(axes), [&](const Zones&) { return bounds; });
}

State lost(CausePtr cause) { return {.lost = std::move(cause)}; }

}  // namespace shapewright::padding
