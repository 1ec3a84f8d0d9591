#pragma once

#include <memory>

#include "graph/graph.h"
#include "shapewright/check.h"

namespace shapewright {

/// Infers the module's shapes and predicts what ATC does with it. Throws UsageError for bad
/// options, and FileError for a CANN install that cannot be read.
CheckResult check(std::shared_ptr<const Module> module, const CheckOptions& options);
bool is_mindir(const InferResult& inference);
/// Whether the model uses an operator that was loaded from its sources.
bool needs_op_package(const CheckResult& result);

}  // namespace shapewright
