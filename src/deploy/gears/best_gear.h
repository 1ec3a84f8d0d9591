#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "deploy/gears/lattice.h"

namespace shapewright::gears {

/// The gear that saves the clients most, when each pays `paid` a request without it, if that is
/// more than `to_beat`. Exact unless `steps` run out; then it is the best seen.
std::optional<Corner> best_gear(Lattice& lattice, std::span<const Client> clients,
                                std::span<const double> paid, double to_beat, std::size_t steps);

}  // namespace shapewright::gears
