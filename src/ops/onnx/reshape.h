#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ops/op_context.h"

namespace shapewright {

/// The values of an input that holds a shape, which must not be negative.
Shape dims_in(OpContext& op, std::size_t input);
/// The node's axes, from that input or from the attribute that older opsets have instead; empty if
/// it has neither.
std::optional<std::vector<std::int64_t>> axes_of(OpContext& op, std::size_t input);
/// Whether the axes are in an input whose values are not fixed.
bool has_unknown_axes(OpContext& op, std::size_t input);

}  // namespace shapewright
