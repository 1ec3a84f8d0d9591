#pragma once

#include "base/file_guard.h"
#include "shapewright/make_plan.h"
#include "shapewright/model.h"

// Each adds to a guard the files that something was read from, or will be.

namespace shapewright {

/// The model and its weights.
void guard_inputs(FileGuard& guard, const Model& model);
/// Traffic, latencies and CANN's tables.
void guard_inputs(FileGuard& guard, const CheckOptions& options);
void guard_inputs(FileGuard& guard, const PlanOptions& options);

}  // namespace shapewright
