#pragma once

#include <optional>

#include "graph/graph.h"

namespace shapewright {

/// A float constant's finite element of the largest magnitude, or 0. It streams the values from
/// wherever they are, and is empty if they cannot be read.
std::optional<double> largest_element(const Module& module, const Constant& constant);

}  // namespace shapewright
