#pragma once

#include <span>
#include <vector>

#include "deploy/memory/stacking.h"

namespace shapewright::memory {

/// A stacking that is low, beside the peak, for each of the first 32 samples. They hold the same
/// blocks at other sizes: ordered by `lower`, with lifetimes from 0 on, and without alignment.
Stacking choose_stacking(std::span<const std::vector<Block>> samples);

}  // namespace shapewright::memory
