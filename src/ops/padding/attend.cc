#include "ops/padding/attend.h"

#include <array>
#include <utility>

#include "ops/padding/contents.h"
#include "ops/padding/guards.h"
#include "ops/padding/moves.h"
#include "ops/padding/positions.h"
#include "ops/padding/reduce.h"

namespace shapewright::padding {

Shape Attention::scores() const { return concat(query.shape(), {key.shape().at(1)}); }

void Attention::add_mask(Context& pad, Operand mask) {
  const auto bias = [&](std::span<const Bounds> x) {
    return Bounds{x[0].may_be(0) ? closed : 0, may_be_true(x[0]) ? 0 : closed};
  };
  const TermPtr is_open =
      term::less(term::number(0), as_read(pad, value_of(*mask.state), mask, scores()));
  biases.push_back(combine(pad, scores(), {std::move(mask)}, bias, Fresh::kRepeated));
  biases.back().term = term::choice(is_open, term::number(0), term::number(closed));
}

void Attention::add_bias(Context& pad, const Operand& bias) {
  biases.push_back(repeated(pad, scores(), bias));
  unread.insert(unread.end(), bias.state->unread.begin(), bias.state->unread.end());
}

void Attention::add_lengths(Context& pad, const State& lengths) {
  // With every key closed, none is hidden more than another.
  if (lengths.is_uniform() && lengths.everywhere().is(0)) return;
  const State bias =
      varying(combine(pad, scores(), {{&lengths, {kBatch}}}, any_of, Fresh::kRepeated));
  if (bias.axes[kKey][0].grows && !guard_lengths(pad, lengths, scores()[kKey]))
    leak("takes lengths that may reach into the padding");
  biases.push_back(tabulate(bias.axes, [&](const Zones& zones) {
    return Bounds{closed, zones[kBatch].is_valid() && !zones[kKey].is_valid() ? closed : 0};
  }));
  const TermPtr length = as_read(pad, value_of(lengths), {&lengths, {kBatch}}, scores());
  biases.back().term =
      term::choice(term::less(term::position(kKey), length), term::number(0), term::number(closed));
}

State tokens(Context& pad, const State& x, std::size_t position_axis) {
  Operand operand = kept_except(x, 1);
  operand.roles.at(position_axis) = 1;
  const Shape shape = x.shape();
  return combine(pad, {shape[0], shape[position_axis]}, {operand});
}

State after_cache(Context& pad, const State& cache, const State& fresh) {
  const Shape shape = fresh.shape();
  return concatenated(pad, std::array{&cache, &fresh}, 1, {shape[0], cache.shape()[1] + shape[1]});
}

State from_tokens(Context& pad, const State& x, const Shape& shape, std::size_t position_axis) {
  return combine(pad, shape, {{&x, {0, static_cast<int>(position_axis)}}});
}

Operand over_scores(const State& mask) {
  Operand operand = kept(mask, 4);
  for (int& role : operand.roles) role = role == 1 ? kWhole : std::max(role - 1, 0);
  return operand;
}

State attend(Context& pad, Attention attention) {
  const Shape shape = attention.scores();
  if (const std::optional<Expr> offset = attention.causal_offset) {
    if (!pad.runs.is_same(*offset)) leak("moves its causal mask with the padded size");
    attention.biases.push_back(from_split(
        pad.runs, shape, {{-*offset, {0, -1, 1}}, Bounds::of(attention.closed), Bounds::of(0)}));
  }
  std::vector<Operand> terms{{&attention.query, {kBatch, kQuery}},
                             {&attention.key, {kBatch, kKey}}};
  for (const State& bias : attention.biases) terms.push_back(kept(bias, 3));
  State scores = combine(pad, shape, std::move(terms), [](std::span<const Bounds> x) {
    Bounds sum = mix(x.first(2));
    for (const Bounds& bias : x.subspan(2)) sum = sum + bias;
    return sum;
  });
  scores.term = term::scores();
  for (const State& bias : attention.biases)
    scores.term = term::make(TermOp::kAdd, {scores.term, level_of(bias, DType::kFloat32)});
  pad.unread = attention.unread;
  // ONNX Runtime's kernels put the lowest float for -inf, so a closed row is no NaN.
  constexpr double kAsGoodAsClosed = -1e30;
  const State weights = softmax(pad, scores, {false, false, true}, kAsGoodAsClosed);
  return contract(pad, slice_of(shape, 0, 2), {shape[kKey]},
                  {kept(weights, 3), {&attention.value, {kBatch, kKey}}});
}

}  // namespace shapewright::padding
