#pragma once

#include <memory>

#include "analysis/analysis.h"

namespace shapewright {

/// The same analysis with each call of a model-local function replaced by its body, so that every
/// call has shapes of its own. A body's nodes and values are named `<call>/<name>`. Calls that
/// would make the graph too large stay as they are, with Visit::kCalled.
std::shared_ptr<const Analysis> inline_functions(std::shared_ptr<const Analysis> analysis);

}  // namespace shapewright
