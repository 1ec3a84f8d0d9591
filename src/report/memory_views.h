#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

#include "shapewright/memory.h"

// The parts of `memory` that `check` shows too.

namespace shapewright {

/// The figures, the formula, the gears and the steps; not the buffers or the diagnostics.
nlohmann::ordered_json json_of(const MemoryResult& result);
/// A heading and a few indented lines: the arena, the weights and a row for each gear.
std::string memory_text(const MemoryResult& result);

}  // namespace shapewright
