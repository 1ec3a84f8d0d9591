#pragma once

#include <optional>
#include <vector>

#include "ops/padding/context.h"
#include "symbolic/interval.h"

// Tensors whose elements follow from their positions: ranges, and the masks made from them.

namespace shapewright::padding {

Bounds bounds_of(symbolic::Interval interval);
Bounds between(Runs& runs, Expr lowest, Expr highest);

/// The extremes of a ramp over some zones of these axes; empty if the sign of a step is not known.
std::optional<Extremes> extremes_in(Runs& runs, const Ramp& ramp, const std::vector<Axis>& axes,
                                    const Zones& zones);

/// The axis along which a ramp counts 0, 1, 2, if it does nothing else.
std::optional<std::size_t> counting_axis(const Ramp& ramp);

/// For a ramp or a split that is the same in both runs.
State from_ramp(Runs& runs, const Shape& shape, const Ramp& ramp);
State from_split(Runs& runs, const Shape& shape, const Split& split);

/// A stored matrix, or one with leading axes of 1, that is one number above its diagonal and
/// another elsewhere: a causal mask.
std::optional<Split> find_triangle(const Constant& constant);
/// The state of a stored square with a term, if it has one value in each of a few diagonal bands.
std::optional<State> with_bands(State table, const Constant& constant);

}  // namespace shapewright::padding
