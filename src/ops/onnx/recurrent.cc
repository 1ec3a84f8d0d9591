#include "ops/onnx/recurrent.h"

#include <array>

#include "ops/families.h"
#include "ops/padding/guards.h"
#include "ops/padding/masked_rows.h"
#include "ops/padding/roles.h"

namespace shapewright {
namespace {

using namespace padding;

enum Input : std::uint8_t { kX, kW, kR, kBias, kLengths, kInitialH, kInitialC, kPeepholes };

Expr direction_count(OpContext& op) {
  const std::string_view direction = op.string_attr("direction", "forward");
  if (direction == "bidirectional") return 2;
  op.check(direction == "forward" || direction == "reverse", "there is no direction \"{}\"",
           direction);
  return 1;
}

template <std::int64_t Gates>
void infer_layer(OpContext& op) {
  infer_recurrent(op, Gates, WeightOrder::kGatesFirst);
}

constexpr std::string_view kOneState =
    "X:T W:T R:T B?:T sequence_lens?:int32 initial_h?:T -> Y?:T Y_h?:T";

constexpr auto kRecurrentRows = std::to_array<OpRow>({
    {"RNN", 1, kOneState, infer_layer<1>, pad_recurrent, costing(cost_recurrent)},
    {"GRU", 1, kOneState, infer_layer<3>, pad_recurrent, costing(cost_recurrent)},
    {"LSTM", 1,
     "X:T W:T R:T B?:T sequence_lens?:int32 initial_h?:T initial_c?:T P?:T -> Y?:T Y_h?:T Y_c?:T",
     infer_layer<4>, pad_recurrent, costing(cost_recurrent)},
});

}  // namespace

void infer_recurrent(OpContext& op, std::int64_t gates, WeightOrder order) {
  const Shape& x = op.shape(kX, 3);
  const bool is_batch_first = op.flag("layout");
  const Expr steps = x[is_batch_first ? 1 : 0];
  const Expr batch = x[is_batch_first ? 0 : 1];
  const Expr directions = direction_count(op);
  const bool is_gates_first = order == WeightOrder::kGatesFirst;
  const Expr hidden = op.attribute("hidden_size") != nullptr
                          ? Expr(op.int_attr("hidden_size"))
                          : op.shape(kR, 3)[is_gates_first ? 2 : 1];
  op.require(ge(hidden, 1), "the hidden size must be positive, but is {}", hidden);

  const auto weights = [&](Expr features) {
    return is_gates_first ? Shape{directions, gates * hidden, features}
                          : Shape{directions, features, gates * hidden};
  };
  const Shape state =
      is_batch_first ? Shape{batch, directions, hidden} : Shape{directions, batch, hidden};
  op.expect_shape(kW, weights(x[2]));
  op.expect_shape(kR, weights(hidden));
  op.expect_shape(kBias, {directions, 2 * gates * hidden});
  op.expect_shape(kLengths, {batch});
  op.expect_shape(kInitialH, state);
  op.expect_shape(kInitialC, state);
  op.expect_shape(kPeepholes, {directions, 3 * hidden});
  if (const Elements* lengths = op.elements(kLengths)) {
    for (const Expr length : *lengths) {
      op.require(ge(length, 0) && le(length, steps), "a sequence length is {}, with {} steps",
                 length, steps);
    }
  }

  op.set_shape(0, is_batch_first ? Shape{batch, steps, directions, hidden}
                                 : Shape{steps, directions, batch, hidden});
  op.set_shape(1, state);
  op.set_shape(2, state);
}

void pad_recurrent(padding::Context& pad) {
  OpContext& op = pad.op;
  const bool is_batch_first = op.flag("layout");
  const State& x = pad.input(kX);
  const Axis& time = x.axes.at(is_batch_first ? 1 : 0);
  for (const Input i : {kLengths, kInitialH, kInitialC}) {
    if (op.has(i)) pad.input(i);
  }
  if (op.has(kLengths)) require_lengths(pad, kLengths, time);
  mixes_along(pad, x, time, padding::Runs::Spared::kNone);
  // `batch` and `step` are the axes of the output; the last states have no step.
  const auto output = [&](std::size_t o, int batch, int step) {
    const bool reads_the_end = step == kOwn || op.string_attr("direction", "forward") != "forward";
    // The lengths fit the true run, so with them no step reads the tail.
    if (only_factor(time).grows && reads_the_end && !op.has(kLengths))
      leak("runs through the padded steps, as it is given no sequence_lens");
    if (reads_the_end) require_full(time);
    std::vector<Operand> operands{
        {&x, is_batch_first ? std::vector{batch, step, kWhole} : std::vector{step, batch, kWhole}}};
    if (op.has(kLengths)) operands.push_back({&pad.input(kLengths), {batch}});
    for (const Input i : {kInitialH, kInitialC}) {
      if (!op.has(i)) continue;
      operands.push_back({&pad.input(i), is_batch_first ? std::vector{batch, kWhole, kWhole}
                                                        : std::vector{kWhole, batch, kWhole}});
    }
    return varying(combine(
        pad, pad.shape(o), std::move(operands),
        [&](std::span<const Bounds> read) { return mixed(join(mix(read), x.everywhere())); }));
  };
  pad.attempt(0, [&] {
    const int batch = is_batch_first ? 0 : 2;
    const int step = is_batch_first ? 1 : 0;
    State y = output(0, batch, step);
    if (!op.has(kLengths) || !pad.input(kLengths).is_full() || is_plain(time)) return y;
    pad.assume("sequence_lens masks: a recurrence gives 0 beyond it");
    return tabulate(y.axes, [&](const Zones& zones) {
      const auto is_valid = [&](int axis) {
        return zones[static_cast<std::size_t>(axis)].is_valid();
      };
      return is_valid(batch) && !is_valid(step) ? Bounds::of(0) : y.at(zones);
    });
  });
  for (const std::size_t o : {1U, 2U})
    pad.attempt(o, [&] { return output(o, is_batch_first ? 0 : 1, kOwn); });
}

std::span<const OpRow> onnx_ops::recurrent() { return kRecurrentRows; }

}  // namespace shapewright
