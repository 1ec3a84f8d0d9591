#pragma once

#include <unordered_map>
#include <unordered_set>

#include "transform/patch.h"

// The rules that fold and narrow.

namespace shapewright::transform {

/// Replaces an If by the branch that it always takes, and a Loop or Scan by its fixed turns.
void flatten_control_flow(Patch& p);

/// Replaces arithmetic on fixed sizes by its result. `derived` gathers the values that come from
/// shapes.
void fold_shape(Patch& p, std::unordered_set<ValueId>& derived);

/// Narrow copies of wide values, so that neighbouring nodes do not cast back and forth.
using Twins = std::unordered_map<ValueId, ValueId>;
void narrow_int64(Patch& p, Twins& twins);
void narrow_float64(Patch& p, Twins& twins);

}  // namespace shapewright::transform
