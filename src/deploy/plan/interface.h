#pragma once

#include "program/plan_data.h"

namespace shapewright {

/// The part of a plan that does not depend on gears: the inputs, the outputs and the shape program.
/// Throws UsageError for what a Session cannot carry.
program::PlanData describe_interface(const InferResult& inference, const InferOptions& options);

}  // namespace shapewright
