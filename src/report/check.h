#pragma once

#include "shapewright/check.h"

namespace shapewright {

bool is_mindir(const InferResult& inference);
/// Whether the model uses an operator that was loaded from its sources.
bool needs_op_package(const CheckResult& result);

}  // namespace shapewright
