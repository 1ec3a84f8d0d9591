#pragma once

#include <initializer_list>

#include "ops/op_table.h"

namespace shapewright {

/// Requires that each of these scales or zero points, if it is there, has one element.
void expect_per_tensor(OpContext& op, std::initializer_list<std::size_t> inputs);
/// The same, but a vector of `channels` elements will also do.
void expect_per_channel(OpContext& op, std::initializer_list<std::size_t> inputs, Expr channels);
/// The product of inputs `a` and `b`, whose scales and zero points may be per row and per column.
Shape quantized_matmul_shape(OpContext& op, std::size_t a, std::initializer_list<std::size_t> of_a,
                             std::size_t b, std::initializer_list<std::size_t> of_b);
/// QLinearConv's result, for an input `x` that has its channels first.
Shape qlinear_conv_shape(OpContext& op, const Shape& x);

void infer_quantize_linear(OpContext& op);
void infer_dequantize_linear(OpContext& op);

// Axis roles.
void pad_quantize_linear(padding::Context& pad);
void pad_dequantize_linear(padding::Context& pad);
/// Of the product of inputs `a` and `b`.
void follow_quantized_matmul(padding::Context& pad, std::size_t a, std::size_t b);

}  // namespace shapewright
