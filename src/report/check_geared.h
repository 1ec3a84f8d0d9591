#pragma once

#include "ascend/target.h"
#include "shapewright/check.h"

namespace shapewright {

/// Checks a build with gears: those chosen for the options' traffic, or else the user's own. Where
/// gears cannot work, it says why and checks the model as it is.
CheckResult check_geared(InferResult inference, const CheckOptions& options,
                         const ascend::Target& target);

}  // namespace shapewright
