#pragma once

#include "shapewright/replay.h"

namespace shapewright::replaying {

/// replay(), given the model's inference under the plan's own options.
ReplayResult run(const InferResult& inference, const Plan& plan,
                 const std::shared_ptr<Backend>& backend, const ReplayOptions& options);

}  // namespace shapewright::replaying
