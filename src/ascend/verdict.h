#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "ascend/target.h"
#include "shapewright/check.h"
#include "shapewright/infer.h"

namespace shapewright::ascend {

/// Everything that ATC is expected to do with an analysed model.
CheckResult judge(InferResult inference, const Target& target);

/// The same for a build with these legal gears, each a static graph. `at` infers the model at one.
/// The command is that of the largest gear alone.
CheckResult judge_geared(InferResult inference, const std::function<InferResult(const Dims&)>& at,
                         std::vector<Dims> gears, const Target& target);

/// The findings on the model at one gear's sizes that stand in the way of a geared build.
std::vector<Diagnostic> obstacles_to_gears(const InferResult& gear, const Target& target);
/// Whether those findings leave no build with this many gears. One gear is a fixed shape.
bool rule_out_gears(std::span<const Diagnostic> obstacles, std::size_t gears);

}  // namespace shapewright::ascend
