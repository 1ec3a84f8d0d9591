#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

#include "shapewright/gears.h"

// The parts of `gears` that `check` shows too.

namespace shapewright {

/// Without the schema and the diagnostics.
nlohmann::ordered_json json_of(const GearResult& result);
/// The traffic, the gears, the comparisons and the advice; not the flags or the diagnostics.
std::string gears_text(const GearResult& result, bool verbose);

}  // namespace shapewright
