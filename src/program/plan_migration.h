#pragma once

#include "program/plan_data.h"

namespace shapewright::program {

/// Gives a plan of version 1 the guards that can be told from it, and bars the padding for which
/// that is not enough.
void migrate_from_version_1(PlanData& plan);

}  // namespace shapewright::program
