#pragma once

#include "deploy/subject.h"
#include "shapewright/memory.h"

namespace shapewright::memory {

/// Holds `result`, which formulas gave for the gears of `options`, to what the InferShape of the
/// model's Ascend C operators says at each. Where formulas left tensors out, the gears are planned
/// one by one.
void settle_gears(MemoryResult& result, deploy::Subject& subject, MemoryOptions options);

}  // namespace shapewright::memory
