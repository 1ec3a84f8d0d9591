#pragma once

#include <optional>

#include "graph/graph.h"
#include "shapewright/error.h"

// What the checks need of a model's weights, which inference leaves unread.

namespace shapewright::target {

/// A float constant's finite element of the largest magnitude, or 0. It streams the values from
/// wherever they are, and is empty if they cannot be read.
std::optional<double> largest_element(const Module& module, const Constant& constant);

/// A warning if some weight file is not beside the model, or is cut short.
std::optional<Diagnostic> absent_weights(const Module& module);

}  // namespace shapewright::target
