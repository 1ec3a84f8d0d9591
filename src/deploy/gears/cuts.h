#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace shapewright::gears {

/// Cuts a row of items into runs, where every item pays its count times the cost of the last item
/// of its run. Costs must not fall along the row, and counts are positive with a sum that fits.
///
/// Entry k - 1 of the result holds the last index of each run in a cheapest cut into k runs, for
/// every k up to `most` or the number of items. Time is O(most * items).
std::vector<std::vector<std::size_t>> cheapest_cuts(std::span<const std::int64_t> costs,
                                                    std::span<const std::int64_t> counts,
                                                    std::size_t most);

}  // namespace shapewright::gears
