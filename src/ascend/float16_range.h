#pragma once

#include <optional>
#include <unordered_map>

#include "ascend/findings.h"
#include "ascend/model_view.h"
#include "ascend/placement.h"
#include "ascend/target.h"

namespace shapewright::ascend {

/// The largest element of each constant read so far, so that a model's gears share one reading.
using ConstantPeaks = std::unordered_map<const Constant*, std::optional<double>>;

/// Reports the constants that float16 cannot hold and that reach a node lowered to it.
void check_float16_range(const ModelView& model, const Target& target, const Sites& sites,
                         Findings& findings, ConstantPeaks* known = nullptr);

}  // namespace shapewright::ascend
