#pragma once

#include "ops/op_table.h"

namespace shapewright {

/// The output of a convolution of `x` (N, C, spatial...) with `weights`, by the node's attributes.
Shape conv_shape(OpContext& op, const Shape& x, const Shape& weights);
/// The output of pooling `x` (N, C, spatial...), by the node's attributes.
Shape pool_shape(OpContext& op, const Shape& x);
/// The axis roles of a convolution of input 0 (N, C, spatial...) for which no tail is harmless.
void follow_conv(padding::Context& pad, std::size_t weights);

}  // namespace shapewright
