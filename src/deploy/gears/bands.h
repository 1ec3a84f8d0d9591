#pragma once

#include <span>
#include <vector>

#include "deploy/gears/workload.h"

namespace shapewright::gears {

/// What the chip and the model leave to choose from.
struct Tiers {
  bool has_ranges = true;
  bool has_gears = true;
};

/// Sorts the requests into bands and advises on each. Warns of the requests without a gear.
std::vector<GearBand> advise(const Workload& workload, Space& space, std::span<const Gear> gears,
                             Tiers tiers, std::vector<Diagnostic>& diagnostics);

}  // namespace shapewright::gears
