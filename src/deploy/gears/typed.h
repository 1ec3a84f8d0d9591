#pragma once

#include <string_view>
#include <vector>

#include "shapewright/gears.h"

// Gear options as people type them. Both throw UsageError.

namespace shapewright {

/// Adds "batch=1,seq=64;batch=2,seq=64", or "seq=64,128" for one symbol.
void parse_gears(std::string_view typed, std::vector<Dims>& gears);
GearCost parse_gear_cost(std::string_view typed);

}  // namespace shapewright
