#pragma once

#include <functional>

#include "ops/op_context.h"
#include "shapewright/op.h"

namespace shapewright {

/// Checks a definition, and gives the rule that checks a node's attributes against it and then runs
/// its `infer`. Throws UsageError.
std::function<void(OpContext&)> user_rule(OpDef definition);

}  // namespace shapewright
