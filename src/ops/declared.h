#pragma once

#include <functional>

#include "graph/graph.h"
#include "ops/value.h"

namespace shapewright {

using DimReader = std::function<Expr(std::size_t axis, const DeclaredDim& dim)>;

/// A value of a declared type. `read_dim` gives the dims of a tensor, and `length` the length of a
/// sequence, of whose items only the fixed dims are kept.
Value value_of_type(
    const DeclaredType& type, const DimReader& read_dim,
    const std::function<Expr()>& length = [] { return Expr(0); });

}  // namespace shapewright
