#pragma once

#include <cstdint>
#include <vector>

#include "deploy/gears/workload.h"

namespace shapewright::gears {

/// Pad-to-max and powers of two, each raised to allowed gears. One that has no gear is left out.
///
/// Powers of two are a column's largest size and the powers below it, `k` gears in all. With
/// several columns they form a grid, which grows along the column that gains most.
std::vector<GearTrial> usual_choices(const Workload& workload, Space& space, std::int64_t k);

}  // namespace shapewright::gears
