#pragma once

#include <cstdint>
#include <string>

#include <nlohmann/json_fwd.hpp>

#include "shapewright/memory.h"

// The parts of `memory` that `check` shows too.

namespace shapewright {

/// False for a model whose errors left nothing to plan.
inline bool is_planned(const MemoryResult& result) {
  return result.model || !result.buffers.empty() || !has_errors(result.diagnostics);
}

/// By what share of the peak the arena exceeds it.
inline double gap_of(std::int64_t arena, std::int64_t peak_live) {
  return peak_live == 0 ? 0
                        : static_cast<double>(arena - peak_live) / static_cast<double>(peak_live);
}

/// The figures, the formula, the gears and the steps; not the buffers or the diagnostics.
nlohmann::ordered_json json_of(const MemoryResult& result);
/// A heading and a few indented lines: the arena, the weights and a row for each gear.
std::string memory_text(const MemoryResult& result);

}  // namespace shapewright
