#pragma once

#include <optional>

#include "ops/op_context.h"

// What is known of the values in index tensors, such as positions, whose size is symbolic.

namespace shapewright {

/// Null if nothing is known. Finds the pattern of a constant or of listed elements on first use.
const IndexPattern* pattern_of(OpContext& op, std::size_t input);
/// Whether pattern_of() may give something, without the cost of finding out.
bool may_have_pattern(OpContext& op, std::size_t input);

/// These describe an output whose shape has been set. A small ramp is also listed as elements.
void set_ramp(OpContext& op, std::size_t output, Ramp ramp);
void set_extremes(OpContext& op, std::size_t output, Extremes extremes);

/// The ramp of an input after it has been broadcast to `shape`.
std::optional<Ramp> broadcast_ramp(OpContext& op, std::size_t input, const Shape& shape);

/// Requires lowest <= index < size of every element of an input, as far as they are known.
void require_indices_within(OpContext& op, std::size_t input, Expr lowest, Expr size);
void require_indices_within(OpContext& op, std::size_t input, const Extremes& indices, Expr lowest,
                            Expr size);

}  // namespace shapewright
