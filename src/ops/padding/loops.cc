#include "ops/padding/loops.h"

#include <algorithm>
#include <string>
#include <utility>

#include "ops/join.h"
#include "ops/padding/moves.h"

namespace shapewright::padding {
namespace {

constexpr int kMostTrips = 6;

bool has_no_items(const State& state) { return !state.lost && state.bounds.empty(); }

// Bounds that moved would go on moving.
void widen(State& next, const State& last) {
  if (next.bounds.size() != last.bounds.size()) return;
  for (std::size_t region = 0; region < next.bounds.size(); ++region) {
    Bounds& bounds = next.bounds[region];
    if (bounds.lo < last.bounds[region].lo) bounds.lo = std::min(bounds.lo, -kLarge);
    if (bounds.hi > last.bounds[region].hi) bounds.hi = std::max(bounds.hi, kLarge);
    bounds.level = std::max(bounds.level, 0.0);
  }
}

bool is_settled(const State& next, const State& last) {
  const auto same_factor = [](const Factor& a, const Factor& b) {
    return a.exact == b.exact && a.grows == b.grows && a.is_flat == b.is_flat;
  };
  const auto same_axis = [&](const Axis& a, const Axis& b) {
    return std::ranges::equal(a, b, same_factor);
  };
  if (next.lost || last.lost) return next.lost && last.lost;
  return next.bounds == last.bounds && std::ranges::equal(next.axes, last.axes, same_axis);
}

// What holds of a carried value on any trip: its shape, but none of its contents.
Value on_any_trip(Context& pad, const Value& initial, const Value& final) {
  if (final.sequence) {
    Sequence items = summarise(pad.op, *final.sequence);
    items.length = pad.op.data_dim("length", std::nullopt);
    items.split_total.reset();
    pad.runs.trust(symbolic::summary_of(items.length).first_symbol);
    return sequence_value(final.dtype, std::move(items));
  }
  if (!initial.shape) give_up("carries a value whose shape is not known");
  return {.dtype = initial.dtype, .shape = initial.shape, .from_data = true};
}

void require_same_shape(Context& pad, const Value& before, const Value& after) {
  const auto is_equal = [&](Expr a, Expr b) { return pad.equal(a, b); };
  if (!before.sequence &&
      !(after.shape && std::ranges::equal(*before.shape, *after.shape, is_equal)))
    give_up("carries a value whose shape changes from trip to trip");
}

}  // namespace

std::optional<std::vector<Value>> run_subgraph(Context& pad, const Graph& graph,
                                               std::vector<Value> inputs, Condition given) {
  std::vector<Value> outputs;
  RuleHost& host = pad.op.host();
  const Branch branch =
      host.ledger().explore(given, [&] { outputs = host.run_graph(graph, std::move(inputs)); });
  if (branch.failure() != nullptr) return std::nullopt;
  return outputs;
}

void require_same_flag(Value& flag, std::string_view otherwise) {
  const StatePtr& state = state_of(flag);
  if (state->lost && state->lost->kind != Cause::Kind::kSize) throw Stop(state->lost);
  if (!state->is_identical()) leak(std::string(otherwise));
}

State no_items() { return {.has_axes = false}; }

State either_item(Context& pad, const State& a, const State& b) {
  if (!has_no_items(a) && !has_no_items(b)) return either(pad, a, b);
  State item = has_no_items(a) ? b : a;
  item.term = nullptr;
  return item;
}

std::vector<Value> settle(Context& pad, std::size_t first_input, std::size_t count,
                          const LoopBody& body) {
  std::vector<Value> carried;
  for (std::size_t c = 0; c < count; ++c) {
    Value& initial = pad.op.input(first_input + c);
    pad.skip(first_input + c);
    Value& value = carried.emplace_back(
        on_any_trip(pad, initial, initial.sequence ? pad.op.output(c) : initial));
    // Joining it with itself leaves only what a later trip can share.
    value.padding =
        std::make_shared<const State>(either_item(pad, *state_of(initial), *state_of(initial)));
  }
  for (int trip = 0; trip < kMostTrips; ++trip) {
    std::vector<Value> results = body(carried);
    bool has_settled = true;
    for (std::size_t c = 0; c < count; ++c) {
      require_same_shape(pad, carried[c], results.at(c));
      const State& last = *carried[c].padding;
      State next = either_item(pad, last, *state_of(results[c]));
      widen(next, last);
      has_settled = has_settled && is_settled(next, last);
      results[c].padding = carried[c].padding = std::make_shared<const State>(std::move(next));
    }
    if (has_settled) return results;
  }
  give_up("spreads the padding further on every trip");
}

State stacked(Context& pad, const State& row, std::size_t axis, const Shape& shape) {
  if (row.lost) return row;
  const auto at = static_cast<std::ptrdiff_t>(axis);
  Shape row_shape = shape;
  row_shape.erase(row_shape.begin() + at);
  const State fit = fitted(pad, row, row_shape);
  std::vector<Axis> axes = fit.axes;
  axes.insert(axes.begin() + at, {pad.runs.factor(shape[axis])});
  State rows = tabulate(std::move(axes), [&](Zones zones) {
    if (!zones[axis].is_valid()) return Bounds::anything();
    zones.erase(zones.begin() + at);
    return fit.at(zones);
  });
  rows.differs = row.differs;
  rows.stray = row.stray;
  return rows;
}

}  // namespace shapewright::padding
