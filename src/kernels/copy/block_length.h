#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "shapewright/format.h"
#include "shapewright/tensor.h"

// Telling C0, the length of a blocked format's innermost block, which bare bytes do not say.

namespace shapewright::kernels {

/// Whether `size` is `bytes` as CANN rounds a buffer up.
constexpr bool is_rounded_size(std::size_t size, std::size_t bytes) {
  const std::size_t aligned = (bytes + 31) / 32 * 32;
  return size == aligned || size == aligned + 32;
}

/// Those in which the chips store a dtype, the commonest first: a block has 16 elements or 32
/// bytes.
std::vector<std::int64_t> usual_block_lengths(DType dtype);

/// Whether every element of `dims` lies in the same place with either block length.
bool places_alike(Format format, const Sizes& dims, std::int64_t c0, std::int64_t other_c0);

/// The block length of a buffer that has `dims` at its start; empty if it is too short for any.
/// Throws UsageError if two fit that read it differently.
std::optional<std::int64_t> block_length_of(Format format, DType dtype, const Sizes& dims,
                                            std::size_t bytes);

}  // namespace shapewright::kernels
