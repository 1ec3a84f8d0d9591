#pragma once

#include <cstddef>
#include <cstdint>

namespace shapewright::kernels {

/// A copy of rows by columns, with steps in bytes. The two sides do not overlap.
struct PlaneCopy {
  std::byte* to;
  const std::byte* from;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t to_row;
  std::int64_t to_column;
  std::int64_t from_row;
  std::int64_t from_column;
};

inline constexpr std::int64_t kWidestElement = 64;

using CopyKernel = void (*)(const PlaneCopy& plane);

/// For elements of this many bytes: a power of two, up to kWidestElement. A plane that is not
/// copied row by row should fit in the first-level cache.
CopyKernel copy_kernel(std::int64_t element_size);

}  // namespace shapewright::kernels
