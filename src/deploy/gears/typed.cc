#include "deploy/gears/typed.h"

#include <algorithm>

#include "base/text.h"
#include "shapewright/infer.h"

namespace shapewright {
namespace {

void parse_gear(std::string_view text, Dims& gear) {
  try {
    parse_dims(text, gear);
  } catch (const UsageError&) {
    throw UsageError("--gears gives each symbol one whole size, which " + quote(text) +
                     " does not");
  }
}

}  // namespace

void parse_gears(std::string_view typed, std::vector<Dims>& gears) {
  const std::string text = to_half_width(typed);
  if (text.find('=') == std::string::npos) {
    throw UsageError(
        "--gears names its symbols, as in \"seq=64,128\" or \"h=32,w=32;h=64,w=48\"; " +
        quote(typed) + " does not");
  }
  for (const std::string_view gear : split(text, ';')) {
    if (std::ranges::count(gear, '=') != 1) {
      if (!gear.empty()) parse_gear(gear, gears.emplace_back());
      continue;
    }
    const std::size_t values = gear.find('=') + 1;
    for (const std::string_view size : split(gear.substr(values), ','))
      parse_gear(std::string(gear.substr(0, values)).append(size), gears.emplace_back());
  }
}

GearCost parse_gear_cost(std::string_view typed) {
  for (const GearCost cost : {GearCost::kElements, GearCost::kOperations, GearCost::kLatency}) {
    if (to_lower(typed) == to_string(cost)) return cost;
  }
  throw UsageError("--cost is elements, operations or latency, not " + quote(typed));
}

}  // namespace shapewright
