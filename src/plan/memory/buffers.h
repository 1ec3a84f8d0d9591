#pragma once

#include <cstdint>
#include <optional>

#include "shapewright/memory.h"

namespace shapewright::memory {

/// Adds an error if the result's arena is beyond `memory_budget`. `bound` is the least possible
/// arena.
void check_budget(MemoryResult& result, std::int64_t bound,
                  std::optional<std::int64_t> memory_budget);

}  // namespace shapewright::memory
