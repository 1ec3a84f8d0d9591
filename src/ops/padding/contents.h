#pragma once

#include <span>

#include "ops/arithmetic.h"
#include "ops/padding/roles.h"

// The terms of tensors, and how operators that masks and indices are made with pass them on.

namespace shapewright::padding {

/// Whether value_of() says more than that the elements are finite.
bool is_known(const State& x);
/// What the elements certainly are: their term, or else their bounds.
TermPtr value_of(const State& x);
/// The same, but floats that hold no mask and of which nothing is known count as small.
TermPtr level_of(const State& x, DType dtype);
/// An operand's term over the axes of an output of this shape. Only before align().
TermPtr as_read(Context& pad, const TermPtr& value, const Operand& operand, const Shape& shape);

/// Of output 0 of an elementwise node; null if no input has a term.
TermPtr unary_term(Context& pad, Unary what);
TermPtr binary_term(Context& pad, Binary what);
TermPtr cast_term(Context& pad);
TermPtr clip_term(Context& pad, const Bounds& lowest, const Bounds& highest);
TermPtr where_term(Context& pad);

}  // namespace shapewright::padding
