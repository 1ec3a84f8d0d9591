#pragma once

#include <vector>

#include "shapewright/infer.h"
#include "shapewright/plan.h"

namespace shapewright::replaying {

/// Sizes at which to try a plan: each gear, the smallest sizes that are routed to it, and some
/// between. A stride hides the padding of a size just below a gear.
std::vector<Dims> probes_of(const InferResult& inference, const Plan& plan);

}  // namespace shapewright::replaying
