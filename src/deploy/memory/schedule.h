#pragma once

#include "ascend/target.h"
#include "deploy/memory/timeline.h"
#include "shapewright/infer.h"

namespace shapewright::memory {

/// Runs through the model in its own order, as a gear of it is expected to run on the target. A
/// node that ATC would refuse computes in a plain format, in the dtype of the precision mode.
/// The formulas belong to `inference`.
Timeline schedule(const InferResult& inference, const ascend::Target& target);

}  // namespace shapewright::memory
