#pragma once

#include <cstddef>
#include <span>

#include "ops/bounds.h"
#include "ops/nature.h"

// The rules for the value range of an operator's output. Bounds on integers always hold, also where
// a result wraps around. Bounds on floats hold up to a runtime's error in sums and functions.

namespace shapewright {

/// One output of a node, as its range rule sees it.
struct RangeContext {
  const Node& node;
  std::size_t output = 0;
  /// One for each of the node's.
  std::span<const Bounds> inputs;
  /// Of this output, and of the first input. A shape is null if unknown.
  DType dtype = DType::kUnknown;
  DType input_dtype = DType::kUnknown;
  const Shape* output_shape = nullptr;
  const Shape* input_shape = nullptr;

  bool has(std::size_t i) const { return i < inputs.size() && node.inputs[i] != kNoValue; }
  Bounds input(std::size_t i) const { return has(i) ? inputs[i] : Bounds::anything(); }
  /// An exact result as the output holds it: rounded, or anything if an integer may wrap around.
  /// Every rule whose result can leave the dtype ends in this.
  Bounds stored(const Bounds& exact) const;
};

/// All that a dtype holds.
Bounds bounds_of_dtype(DType dtype);
/// Of the elements of a constant, with integers beyond 2^53 rounded outwards.
Bounds bounds_of_elements(const Constant& constant);
/// The integers from `lo` to `hi`, which may have been rounded on their way to a double.
Bounds integers_between(double lo, double hi);

/// States that no range is known.
Bounds range_unknown(const RangeContext& op);

// Of operators that move values.
Bounds range_of_first(const RangeContext& op);
Bounds range_of_any(const RangeContext& op);
Bounds range_of_first_or_zero(const RangeContext& op);
Bounds range_where(const RangeContext& op);
Bounds range_cast(const RangeContext& op);

// Of those that make them.
Bounds range_constant(const RangeContext& op);
Bounds range_fill(const RangeContext& op);
Bounds range_steps(const RangeContext& op);
/// A dim of the first input, or a position along one.
Bounds range_positions(const RangeContext& op);
Bounds range_size(const RangeContext& op);
Bounds range_top_k(const RangeContext& op);

// Of arithmetic.
Bounds unary_range(const RangeContext& op, Unary what);
Bounds binary_range(const RangeContext& op, Binary what);
Bounds range_mod(const RangeContext& op);
Bounds range_clip(const RangeContext& op);
Bounds range_exp(const RangeContext& op);
Bounds range_sum(const RangeContext& op);
Bounds range_sum_of_squares(const RangeContext& op);

template <Unary kWhat>
Bounds range_unary(const RangeContext& op) {
  return unary_range(op, kWhat);
}

template <Binary kWhat>
Bounds range_binary(const RangeContext& op) {
  return binary_range(op, kWhat);
}

template <int kLowest, int kHighest>
Bounds range_between(const RangeContext& op) {
  return {kLowest, kHighest, !op.input(0).is_finite()};
}

}  // namespace shapewright
