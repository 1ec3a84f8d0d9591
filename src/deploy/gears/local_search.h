#pragma once

#include <cstddef>

#include "deploy/gears/gear_set.h"

namespace shapewright::gears {

/// Iterated local search: displaces a gear, lets the others settle, and keeps the best set seen.
/// It ends after `steps`, or sooner when nothing has helped for long. The seed is fixed.
void improve(Lattice& lattice, const Crowd& crowd, GearSet& gears, std::size_t steps);

/// Replaces one gear at a time by the best there is, until that gains nothing or `steps` are spent.
void polish(Lattice& lattice, GearSet& gears, std::size_t steps);

}  // namespace shapewright::gears
