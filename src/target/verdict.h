#pragma once

#include "shapewright/check.h"
#include "shapewright/infer.h"
#include "target/target.h"

namespace shapewright::target {

/// Everything that ATC is expected to do with an analysed model.
CheckResult judge(InferResult inference, const Target& target);

}  // namespace shapewright::target
