#pragma once

#include <cstdint>
#include <span>

#include "ops/padding/roles.h"

// The roles of axes along which an output position reads a few neighbouring input positions.

namespace shapewright::padding {

/// How an output axis reads the same axis of the input.
struct Reach {
  std::size_t axis = 0;
  /// How many output positions read only the first so many input positions, and the same ones in
  /// both runs.
  std::function<Expr(Expr)> outputs_within;
  /// Whether a tail in the first bounds, after valid positions in the second, reads like the end of
  /// the axis. Empty if none does.
  std::function<bool(const Bounds&, const Bounds&)> is_like_the_end;
  /// Valid outputs read only valid inputs, and the others only the tail.
  bool keeps_zones = false;
};

/// The axes of `x` that a reach names have the role kOwn. `rule` gives an output's bounds from
/// those of what it reads.
State slide(Context& pad, const Shape& shape, Operand x, std::span<const Reach> reaches,
            const std::function<Bounds(const Bounds&)>& rule);

}  // namespace shapewright::padding
