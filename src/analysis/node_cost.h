#pragma once

#include <optional>
#include <vector>

#include "analysis/analysis.h"

namespace shapewright {

/// A sum of products, left unmultiplied so that nothing overflows.
using Products = std::vector<std::vector<Expr>>;

/// The operations of a node without subgraphs. Empty if a shape that they depend on has no rank.
std::optional<Products> operations_of(const Analysis& analysis, const Node& node);

}  // namespace shapewright
