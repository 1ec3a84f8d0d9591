#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "ops/padding/context.h"

// What a proof needs of a request. Each of these adds a guard, which a Session checks. It gives
// false, and adds none, for what cannot be checked or what an ordinary request would break.

namespace shapewright::padding {

inline constexpr std::string_view kUnlessMasked = ", unless the request masks its own position";

/// That two sizes are equal in each run.
bool guard_tie(Context& pad, Expr a, Expr b);
/// That the positions in a tensor of this shape lie inside an axis of this size.
bool guard_index(Context& pad, const TermPtr& index, const Shape& shape, Expr size);
/// That lengths do not exceed the size.
bool guard_lengths(Context& pad, const State& lengths, Expr size);
/// For an input of lengths beyond which the true run would fail. Throws Stop.
void require_lengths(Context& pad, std::size_t input, const Axis& axis);
/// That each row along the reduced axes has a score far above `closed`, the padding's. The row of a
/// query that the request itself masks need not, if `is_by_key`: that mask alone hides a key.
bool guard_rows(Context& pad, const State& x, const TermPtr& scores,
                const std::vector<bool>& is_reduced, double closed, bool is_by_key);
/// Says that a mask in the scores hides the padding along this axis: see masked_rows.h.
void masks_along(Context& pad, const State& x, const TermPtr& scores, std::size_t key,
                 bool is_by_key);

}  // namespace shapewright::padding
