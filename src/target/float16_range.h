#pragma once

#include "target/findings.h"
#include "target/model_view.h"
#include "target/placement.h"
#include "target/target.h"

namespace shapewright::target {

/// Reports the constants that float16 cannot hold and that reach a node lowered to it.
void check_float16_range(const ModelView& model, const Target& target, const Sites& sites,
                         Findings& findings);

}  // namespace shapewright::target
