#pragma once

#include "ascend/findings.h"
#include "ascend/model_view.h"
#include "ascend/placement.h"
#include "ascend/soc.h"

namespace shapewright::ascend {

/// Reports the shapes that ATC refuses or restricts: ranges, empty axes and data-dependent dims.
void check_shapes(const ModelView& model, const Soc& soc, const Sites& sites, Findings& findings);

}  // namespace shapewright::ascend
