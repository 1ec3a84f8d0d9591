#pragma once

#include <cstdint>
#include <optional>

#include "ops/padding/context.h"

// A row of scores that a request masks throughout, as in a left-padded batch, takes in the padding.
// A guard may spare such a row, as long as no later node lets it reach a position that is not
// masked. Each node that works along the axis says here how many rows can still be spared.

namespace shapewright::padding {

/// Runs::SparingMask::inputs for a term, with the top bit if it reads them at other positions.
std::uint64_t inputs_in(const TermPtr& value);
/// The same for the fills that give a tensor's tail its bounds.
std::uint64_t fills_read(const State& x);

/// The node lets positions of `x` reach others along the axis, so that only these can be spared.
void mixes_along(Context& pad, const State& x, const Axis& axis, Runs::Spared left);
/// The node passes over the tail of `x`, and so must pass over the spared rows for the same reason.
/// One reason is to have the very mask that spared them.
void skips_along(Context& pad, const State& x, const Axis& axis,
                 const std::optional<program::Guard>& is_masked = std::nullopt);

}  // namespace shapewright::padding
