#pragma once

#include <cstdint>

#include "deploy/memory/packing.h"

namespace shapewright::memory {

/// The largest block first, each in the tightest gap that it fits, or else on top.
Offsets pack_by_size(const Sections& sections, const Neighbours& neighbours);

/// Which block a stretch of floor prefers.
enum class Preference : std::uint8_t { kLongest, kLargestArea, kLargest };

/// From the bottom up: the lowest stretch of floor takes a block that lies within it, or else rises
/// to its lower neighbour. It takes O(n log n) time however many blocks are live together.
Offsets pack_by_floor(const Sections& sections, Preference preference);

}  // namespace shapewright::memory
