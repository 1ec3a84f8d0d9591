#pragma once

#include <string>

#include "shapewright/fix.h"

namespace shapewright::rewrite {

/// Rewrites the ONNX model that `result.before` describes, writes it to `path`, and fills in the
/// rest of `result`.
void repair(const std::string& path, const FixOptions& options, FixResult& result);

/// For a MindIR model, which is not rewritten: lists what to change in its source.
void advise_on_source(const FixOptions& options, FixResult& result);

}  // namespace shapewright::rewrite
