#pragma once

#include <set>
#include <string>
#include <string_view>

#include "base/file_guard.h"
#include "graph/graph.h"

namespace shapewright {

/// The weight files that an ONNX or MindIR file names, as it spells them: also in parts that the
/// readers pass over, and whether or not they exist.
std::set<std::string> weight_locations(const Module& module);

/// Adds the model's weight files to the inputs.
void guard_weights(FileGuard& guard, const Module& module);
/// Those, and the model.
void guard_model(FileGuard& guard, const Module& module);

}  // namespace shapewright
