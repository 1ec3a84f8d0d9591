#pragma once

#include <memory>

#include "graph/graph.h"
#include "shapewright/padding.h"

namespace shapewright {

/// Throws UsageError for options that do not fit the model.
PaddingResult check_padding(const std::shared_ptr<const Module>& module,
                            const PaddingOptions& options);

/// The verdicts alone, for a model that has no errors.
PaddingResult follow_padding(const std::shared_ptr<const Module>& module,
                             const PaddingOptions& options);

}  // namespace shapewright
