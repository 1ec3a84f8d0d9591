#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "shapewright/memory.h"

namespace shapewright::memory {

/// The error that a budget cannot be checked while these tensors have no size.
Diagnostic unchecked_budget(std::span<const std::string> unsized);

/// Adds an error if the result's arena is beyond `memory_budget`, or leaves out some tensor.
/// `bound` is the least possible arena.
void check_budget(MemoryResult& result, std::int64_t bound,
                  std::optional<std::int64_t> memory_budget);

}  // namespace shapewright::memory
