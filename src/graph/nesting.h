#pragma once

#include <cstdint>

#include "graph/graph.h"

namespace shapewright {

/// The most levels of subgraphs, function calls and sequence or optional types around one tensor.
/// Passes recurse once per level.
inline constexpr int kMaxNesting = 64;
/// The most nodes that inlining a module's functions may add.
inline constexpr std::int64_t kMaxInlinedNodes = 10'000'000;

/// Throws InvalidModel if `depth` is beyond kMaxNesting.
void check_depth(int depth);

/// Throws InvalidModel if a function is defined twice or calls itself, or if following the calls
/// goes beyond one of the limits above.
void check_nesting(const Module& module);

}  // namespace shapewright
