#pragma once

#include <span>

#include "ops/padding/context.h"

// Following only where the elements lie, for outputs whose values may differ: a crop must still
// give the positions that the true run gives. A factor's `exact` then counts the leading positions
// that are in their place.

namespace shapewright::padding {

/// The state of an output, from the one that the node's roles gave it, which may be lost.
State laid_out(Context& pad, std::span<Value* const> sources, const Value& output, State state);

}  // namespace shapewright::padding
