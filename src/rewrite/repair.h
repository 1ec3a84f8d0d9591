#pragma once

#include <string>

#include "shapewright/fix.h"

namespace shapewright::rewrite {

/// Rewrites the ONNX model that `result.before` describes, writes it to `path`, and fills in the
/// rest of `result`.
void repair(const std::string& path, const FixOptions& options, FixResult& result);

}  // namespace shapewright::rewrite
