#pragma once

#include "ops/op_context.h"

namespace shapewright {

/// The output of a convolution of `x` (N, C, spatial...) with `weights`, by the node's attributes.
Shape conv_shape(OpContext& op, const Shape& x, const Shape& weights);
/// The output of pooling `x` (N, C, spatial...), by the node's attributes.
Shape pool_shape(OpContext& op, const Shape& x);

}  // namespace shapewright
