#pragma once

#include <optional>

#include "graph/graph.h"
#include "shapewright/error.h"

namespace shapewright::ascend {

/// A warning if some weight file is not beside the model, or is cut short.
std::optional<Diagnostic> absent_weights(const Module& module);

}  // namespace shapewright::ascend
