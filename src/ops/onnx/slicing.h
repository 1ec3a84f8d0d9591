#pragma once

#include <span>

#include "ops/op_context.h"

namespace shapewright {

/// The shape of these joined along an axis, with the requirement that their other dims agree.
/// `name_of` says what to call one of them in a message.
Shape concat_shape(OpContext& op, std::span<const Shape> shapes, std::size_t axis,
                   const std::function<std::string_view(std::size_t)>& name_of);

}  // namespace shapewright
