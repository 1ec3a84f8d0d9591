#pragma once

#include "target/findings.h"
#include "target/model_view.h"
#include "target/placement.h"

namespace shapewright::target {

/// Reports the attributes that ATC's parser drops, where their values can change the result.
void check_ignored_attributes(const ModelView& model, const Sites& sites, Findings& findings);

}  // namespace shapewright::target
