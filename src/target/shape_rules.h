#pragma once

#include "target/findings.h"
#include "target/model_view.h"
#include "target/placement.h"
#include "target/soc.h"

namespace shapewright::target {

/// Reports the shapes that ATC refuses or restricts: ranges, empty axes and data-dependent dims.
void check_shapes(const ModelView& model, const Soc& soc, const Sites& sites, Findings& findings);

}  // namespace shapewright::target
