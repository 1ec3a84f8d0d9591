#pragma once

#include "deploy/build.h"
#include "shapewright/make_plan.h"

namespace shapewright {

/// make_plan(), from the Build of the same options.
PlanResult plan_for(deploy::Build& build, const PlanOptions& options);

}  // namespace shapewright
