#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "ops/padding/roles.h"

// The roles of operators that move all the elements of their inputs.

namespace shapewright::padding {

/// The same elements in the same order.
State reshaped(Context& pad, const State& x, const Shape& shape);
/// Axis k of the result is axis order[k].
State permuted(const State& x, std::span<const std::size_t> order);
State concatenated(Context& pad, std::span<const State* const> parts, std::size_t axis,
                   const Shape& shape);
/// What holds of both; the sizes of plain axes are those of `a`. Either may be without axes only if
/// the other is the same in both runs too.
State either(Context& pad, const State& a, const State& b);
/// With the sizes of its plain axes taken from a shape.
State fitted(Context& pad, State x, const Shape& shape);

}  // namespace shapewright::padding
