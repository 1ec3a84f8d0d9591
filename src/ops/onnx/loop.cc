// Loop and Scan.

#include <algorithm>
#include <array>
#include <utility>

#include "ops/families.h"
#include "ops/iteration.h"
#include "ops/padding/loops.h"
#include "ops/padding/masked_rows.h"
#include "ops/padding/moves.h"
#include "ops/padding/pick.h"
#include "symbolic/algebra.h"

namespace shapewright {
namespace {

using namespace padding;

constexpr std::int64_t kMaxUnrolledTrips = 128;
// A while loop is exported with a trip count that it never reaches.
constexpr std::int64_t kEndless = INT32_MAX;

Value scalar_value(DType dtype, Expr value, const DeclaredType& declared) {
  // Some exporters declare the counter and the condition with shape [1].
  Value scalar =
      Value::tensor(dtype, declared.dims && declared.dims->size() == 1 ? Shape{1} : Shape{});
  scalar.elements = std::make_shared<const Elements>(1, value);
  return scalar;
}

// Puts `trips` rows of what one trip gives along an axis.
Value stack(OpContext& op, const Value& row, Expr trips, std::int64_t axis) {
  Value stacked{
      .dtype = row.dtype, .shape = row.shape, .reason = row.reason, .from_data = row.from_data};
  if (stacked.shape) {
    const std::size_t at = op.axis(axis, stacked.shape->size() + 1);
    stacked.shape->insert(stacked.shape->begin() + static_cast<std::ptrdiff_t>(at), trips);
  }
  return stacked;
}

class LoopRule {
 public:
  explicit LoopRule(OpContext& op) : op_(op), body_(op.graph_attr("body")) {
    for (std::size_t i = 2; i < op.input_count(); ++i) initial_.push_back(op.input(i));
    op.check(body_.inputs.size() == initial_.size() + 2 && body_.outputs.size() > initial_.size() &&
                 body_.outputs.size() > op.output_count(),
             "its body's inputs and outputs do not match its own");
    if (op.has(0)) limit_ = op.simplify(max(op.scalar(0), 0));
    if (limit_ && limit_->constant().value_or(0) >= kEndless) limit_.reset();
    if (op.has(1)) starts_ = op.facts().decide(op.condition(1));
  }

  void run() {
    const Body body = [&](std::vector<Value> state, Expr index) {
      return trip(std::move(state), index);
    };
    std::optional<Iterated> result;
    if (starts_.is_true()) result = unroll(op_, initial_, limit_, kMaxUnrolledTrips, body);
    if (!result) result = iterate(op_, initial_, starts_, limit_, body);
    finish(result->last, result->trips);
  }

 private:
  Trip trip(std::vector<Value> state, Expr index) {
    state.insert(state.begin(), {scalar_value(DType::kInt64, index, body_.inputs[0].type),
                                 scalar_value(DType::kBool, 1, body_.inputs[1].type)});
    std::vector<Value> outputs = op_.host().run_graph(body_, std::move(state));
    Trip result;
    const Value& flag = outputs[0];
    if (flag.elements && flag.elements->size() == 1) {
      result.goes_on = op_.facts().decide(symbolic::as_condition(flag.elements->at(0)));
    } else {
      result.goes_on.reset();
      result.goes_on_by_data = flag.from_data && !flag.reason;
    }
    // Without a condition input, the specification ignores this output but ONNX Runtime does not.
    if (!op_.has(1) && limit_ && result.goes_on != Condition(true)) result.goes_on.reset();
    const auto rows = outputs.begin() + 1 + std::ssize(initial_);
    result.state.assign(outputs.begin() + 1, rows);
    result.rows.assign(rows, outputs.end());
    return result;
  }

  void finish(const Trip& last, Expr trips) {
    for (std::size_t o = 0; o < op_.output_count(); ++o) {
      op_.output(o) = o < initial_.size() ? last.state[o]
                                          : stack(op_, last.rows[o - initial_.size()], trips, 0);
    }
  }

  OpContext& op_;
  const Graph& body_;
  std::vector<Value> initial_;
  std::optional<Expr> limit_;
  Condition starts_;
};

void infer_loop(OpContext& op) { LoopRule(op).run(); }

std::vector<Value> run_body(Context& pad, std::vector<Value> inputs) {
  auto outputs = run_subgraph(pad, pad.op.graph_attr("body"), std::move(inputs));
  if (!outputs) give_up("has a body that is not followed");
  return *std::move(outputs);
}

// `adds_trips` says whether padding does; the trips that both runs make then still match.
void set_results(Context& pad, std::vector<Value> results, std::size_t carried, bool adds_trips,
                 const std::function<std::int64_t(std::size_t)>& axis_of_rows) {
  for (std::size_t o = 0; o < pad.op.output_count(); ++o) {
    pad.attempt(o, [&] {
      const State& state = *state_of(results.at(o));
      if (o >= carried)
        return stacked(pad, state, pad.op.axis(axis_of_rows(o - carried), pad.shape(o).size()),
                       pad.shape(o));
      if (adds_trips && pad.op.output(o).sequence && !state.lost)
        give_up("makes more trips at the padded size, and a longer sequence");
      if (adds_trips && !state.lost) leak("makes more trips at the padded size");
      return pad.op.output(o).sequence ? state : fitted(pad, state, pad.shape(o));
    });
  }
}

void pad_loop(Context& pad) {
  OpContext& op = pad.op;
  const Graph& body = op.graph_attr("body");
  const bool adds_trips = op.has(0) && pad.runs.factor(op.simplify(max(op.scalar(0), 0))).grows;
  pad.as_sizes({0});
  const auto known = [](Value value, const Bounds& bounds) {
    value.padding = std::make_shared<const State>(identical(value, bounds));
    return value;
  };
  const Expr trip = op.data_dim("trip", std::nullopt);
  pad.runs.trust(symbolic::summary_of(trip).first_symbol);
  const Value counter = known(scalar_value(DType::kInt64, trip, body.inputs.at(0).type), {0});
  const Value goes_on = known(scalar_value(DType::kBool, 1, body.inputs.at(1).type), Bounds::of(1));
  const std::size_t carried = std::max<std::size_t>(op.input_count(), 2) - 2;
  std::vector<Value> results = settle(pad, 2, carried, [&](std::vector<Value> inputs) {
    inputs.insert(inputs.begin(), {counter, goes_on});
    std::vector<Value> outputs = run_body(pad, std::move(inputs));
    require_same_flag(outputs.at(0), "may stop after another number of trips when padded");
    outputs.erase(outputs.begin());
    return outputs;
  });
  set_results(pad, std::move(results), carried, adds_trips, [](std::size_t) { return 0; });
}

std::int64_t entry_of(OpContext& op, std::string_view name, std::size_t i) {
  return i < op.ints_attr(name).size() ? op.ints_attr(name)[i] : 0;
}

// The input without one axis, whose dim must agree with `length`.
Value without_axis(OpContext& op, const Value& input, std::int64_t axis,
                   std::optional<Expr>& length, std::string_view what) {
  Value item{.dtype = input.dtype,
             .shape = input.shape,
             .reason = input.reason,
             .from_data = input.from_data};
  if (!item.shape) return item;
  const auto dim =
      item.shape->begin() + static_cast<std::ptrdiff_t>(op.axis(axis, item.shape->size()));
  length = op.same(length.value_or(*dim), *dim, what);
  item.shape->erase(dim);
  return item;
}

// Opset 8 has a batch axis in front of every input and output.
void scan(OpContext& op, std::size_t first_input, bool has_batch) {
  const Graph& body = op.graph_attr("body");
  std::vector<Value> state;
  std::optional<Expr> batch;
  for (std::size_t i = first_input; i < op.input_count(); ++i) {
    state.push_back(has_batch ? without_axis(op, op.input(i), 0, batch, "the batch sizes")
                              : op.input(i));
  }
  const std::int64_t scanned = op.int_attr("num_scan_inputs");
  op.check(scanned >= 1 && scanned <= std::ssize(state), "num_scan_inputs is {}", scanned);
  const std::size_t carried = state.size() - static_cast<std::size_t>(scanned);
  op.check(body.inputs.size() == state.size() &&
               body.outputs.size() >= std::max(op.output_count(), carried),
           "its body's inputs and outputs do not match its own");
  std::vector<Value> items;
  std::optional<Expr> length;
  for (std::size_t i = carried; i < state.size(); ++i) {
    items.push_back(without_axis(op, state[i], entry_of(op, "scan_input_axes", i - carried), length,
                                 "the scanned lengths"));
  }
  state.resize(carried);
  if (!length) length = op.unknown_dim(op.input_count() - 1);

  const Iterated result = iterate(op, state, true, length, [&](std::vector<Value> inputs, Expr) {
    inputs.insert(inputs.end(), items.begin(), items.end());
    const std::vector<Value> outputs = op.host().run_graph(body, std::move(inputs));
    const auto rows = outputs.begin() + static_cast<std::ptrdiff_t>(carried);
    return Trip{{outputs.begin(), rows}, {rows, outputs.end()}};
  });
  for (std::size_t o = 0; o < op.output_count(); ++o) {
    Value output = o < carried ? result.last.state[o]
                               : stack(op, result.last.rows[o - carried], *length,
                                       entry_of(op, "scan_output_axes", o - carried));
    if (has_batch) output = stack(op, output, batch ? *batch : op.unknown_dim(first_input), 0);
    op.output(o) = std::move(output);
  }
}

void infer_scan(OpContext& op) { scan(op, 0, false); }

void pad_scan(Context& pad) {
  OpContext& op = pad.op;
  const std::size_t carried =
      op.input_count() - static_cast<std::size_t>(op.int_attr("num_scan_inputs"));
  std::vector<Value> items;
  std::optional<Expr> length;
  bool adds_trips = false;
  for (std::size_t i = carried; i < op.input_count(); ++i) {
    const State& whole = pad.input(i);
    const std::size_t axis =
        op.axis(entry_of(op, "scan_input_axes", i - carried), whole.axes.size());
    require_full(whole.axes[axis]);
    mixes_along(pad, whole, whole.axes[axis], padding::Runs::Spared::kNone);
    adds_trips = adds_trips || only_factor(whole.axes[axis]).grows;
    std::vector<Axis> others = whole.axes;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(axis));
    Value& item = items.emplace_back(without_axis(op, op.input(i), static_cast<std::int64_t>(axis),
                                                  length, "the scanned lengths"));
    item.padding = std::make_shared<const State>(tabulate(others, [&](Zones zones) {
      zones.insert(zones.begin() + static_cast<std::ptrdiff_t>(axis), kValid);
      return whole.at(zones);
    }));
  }
  for (const std::string_view name : {"scan_input_directions", "scan_output_directions"}) {
    if (adds_trips && std::ranges::count(op.ints_attr(name), 1) > 0)
      displace("scans a padded axis from its end",
               pad.op.shape(
                   carried)[op.axis(entry_of(op, "scan_input_axes", 0), op.shape(carried).size())]);
  }
  std::vector<Value> results = settle(pad, 0, carried, [&](std::vector<Value> inputs) {
    inputs.insert(inputs.end(), items.begin(), items.end());
    return run_body(pad, std::move(inputs));
  });
  set_results(pad, std::move(results), carried, adds_trips,
              [&](std::size_t row) { return entry_of(op, "scan_output_axes", row); });
}

void infer_batched_scan(OpContext& op) { scan(op, 1, true); }

constexpr auto kLoopRows = std::to_array<OpRow>({
    {"Loop", 1, "M?:int64 cond?:bool v_initial* -> v_final_and_scan_outputs*", infer_loop, pad_loop,
     kComputes},
    {"Scan", 8, "sequence_lens?:int64 inputs* -> outputs*", infer_batched_scan, kNoRoles,
     kComputes},
    {"Scan", 9, "inputs* -> outputs*", infer_scan, pad_scan, kComputes},
});

}  // namespace

std::span<const OpRow> onnx_ops::loop() { return kLoopRows; }

}  // namespace shapewright
