#pragma once

#include <cstddef>
#include <optional>

#include "deploy/gears/lattice.h"

namespace shapewright::gears {

/// A total cost that no `count` gears can beat if they hold every client. `reached` is the cost of
/// some that do. Empty if a larger gear is seen to cost less, since the argument then fails.
std::optional<double> lower_bound(Lattice& lattice, std::size_t count, double reached,
                                  std::size_t steps);

}  // namespace shapewright::gears
