#pragma once

#include <span>

#include "ops/arithmetic.h"
#include "ops/padding/roles.h"

// The roles of elementwise operators: every axis is kept, and the tail goes through the function.

namespace shapewright::padding {

/// Broadcasts the first `count` inputs to output 0.
State pointwise(Context& pad, const BoundsRule& rule, std::size_t count = SIZE_MAX);

/// Of a function that is finite where its operands are.
void finite_function(Context& pad);
/// The same for one that is 0 at 0, such as Gelu.
void keeps_zero(Context& pad);
/// Of a function that may give anything.
void wild_function(Context& pad);
/// Of one whose results lie in [-1, 1] and have the operand's sign, such as Tanh.
void squashes(Context& pad);
/// Of one whose results lie in [0, 1], such as Sigmoid.
void gates(Context& pad);

void follow_unary(Context& pad, Unary what);
void follow_binary(Context& pad, Binary what);
void follow_cast(Context& pad);
void follow_clip(Context& pad);
void follow_exp(Context& pad);
void follow_log(Context& pad);
void follow_pow(Context& pad);
void follow_is_nan(Context& pad);
void follow_is_inf(Context& pad);
void follow_where(Context& pad);

}  // namespace shapewright::padding
