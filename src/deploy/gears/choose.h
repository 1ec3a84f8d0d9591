#pragma once

#include "deploy/gears/gearing.h"
#include "deploy/subject.h"
#include "shapewright/gears.h"

namespace shapewright::gears {

/// choose_gears() for a model, whose errors, if it has any, are the result's diagnostics. `gearing`
/// gets the judgement on the chosen gears.
GearResult choose_for(deploy::Subject& subject, const Traffic& traffic, const GearOptions& options,
                      Gearing& gearing);

}  // namespace shapewright::gears
