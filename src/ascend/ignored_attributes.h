#pragma once

#include "ascend/findings.h"
#include "ascend/model_view.h"
#include "ascend/placement.h"

namespace shapewright::ascend {

/// Reports the attributes that ATC's parser drops, where their values can change the result.
void check_ignored_attributes(const ModelView& model, const Sites& sites, Findings& findings);

}  // namespace shapewright::ascend
