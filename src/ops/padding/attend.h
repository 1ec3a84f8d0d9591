#pragma once

#include <optional>
#include <vector>

#include "ops/padding/roles.h"

// The roles of fused attention, as those of the products and the softmax that it stands for.

namespace shapewright::padding {

/// The axes of the scores, for the roles of an Attention's operands. Heads are read as a whole.
enum ScoreAxis : std::int8_t { kBatch, kQuery, kKey };

struct Attention {
  /// Each over the batch and its own positions; see tokens().
  State query;
  State key;
  State value;
  /// Added to the scores, over all three axes.
  std::vector<State> biases;
  /// If set, a query sees the keys up to its own position plus this.
  std::optional<Expr> causal_offset;
  /// What a closed position adds to its score.
  double closed = -kInfinity;
  /// State::unread of the biases.
  std::vector<const Constant*> unread;

  Shape scores() const;
  /// Adds a tensor that is 0 where a position is closed, or one that is added to the scores.
  void add_mask(Context& pad, Operand mask);
  void add_bias(Context& pad, const Operand& bias);
  /// Adds the number of open keys in each item of the batch.
  void add_lengths(Context& pad, const State& lengths);
};

/// A tensor whose first axis is the batch, as one over just that and the axis of its positions.
State tokens(Context& pad, const State& x, std::size_t position_axis);
/// The tokens of a cache, followed by new ones.
State after_cache(Context& pad, const State& cache, const State& fresh);
/// The way back from tokens().
State from_tokens(Context& pad, const State& x, const Shape& shape, std::size_t position_axis);
/// Roles for a mask that broadcasts to [batch, heads, queries, keys].
Operand over_scores(const State& mask);

/// Over the batch and the queries.
State attend(Context& pad, Attention attention);

}  // namespace shapewright::padding
