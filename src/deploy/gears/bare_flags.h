#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ascend/gear_flags.h"
#include "shapewright/gears.h"

// ATC's flags when there is no model, and only the columns' names say what the sizes are.

namespace shapewright::gears {

/// The gear flag and the format, as if one input had each column as a dim. Empty for one gear.
std::vector<std::string> flags_without_model(std::span<const TrafficColumn> columns,
                                             std::span<const Gear> gears);

/// A user's gears as a size for each column. `top` supplies the columns that never vary, which
/// `varies` tells. Empty if the flag's values cannot be matched to the columns.
std::optional<std::vector<Gear>> gears_without_model(std::span<const TrafficColumn> columns,
                                                     const std::vector<bool>& varies,
                                                     const Gear& top, const ascend::GearList& list);

}  // namespace shapewright::gears
