#pragma once

#include <optional>

#include "shapewright/make_plan.h"

namespace shapewright {

/// make_plan(), from the inference under `options.infer` and the gears chosen for its traffic.
PlanResult plan_for(const InferResult& inference, const PlanOptions& options,
                    const std::optional<GearResult>& chosen);

}  // namespace shapewright
