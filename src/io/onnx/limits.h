#pragma once

#include <cstddef>

// Far above any real model, so that a damaged one is refused before it costs time and memory.

namespace shapewright::onnx {

/// In a whole file, with its subgraphs and functions.
inline constexpr std::size_t kMostNodes = 10'000'000;
/// Of a constant or a declared type.
inline constexpr std::size_t kMostDims = 64;

}  // namespace shapewright::onnx
