#pragma once

#include <cstdint>

namespace shapewright::kernels {

/// Every number of rows that a register tile has divides this.
inline constexpr std::int64_t kTileRows = 12;
/// The columns that are summed before the sum is set aside. Its error is then below 1e-5 in
/// float32.
inline constexpr std::int64_t kChunkColumns = 128;
/// Whole p up to this, and infinity, need no logarithms, which makes them some ten times as fast.
inline constexpr int kLargestWholePower = 8;

/// The input, as the kernels read it.
template <class T>
struct Rows {
  /// In panels of `width` rows, each column after column. With a width of 1 they are plain rows.
  const T* data = nullptr;
  std::int64_t width = 1;
  /// Elements from one panel to the next.
  std::int64_t stride = 0;
  /// The row at `data`, a multiple of `width`.
  std::int64_t first = 0;
  std::int64_t columns = 0;
  /// False if no element is infinite or NaN.
  bool may_give_nan = true;

  const T* row(std::int64_t i) const { return data + (i - first) / width * stride + i % width; }
};

/// The pairs (i, j), i < j, from these two ranges of rows. `j_begin` starts a panel.
struct PairBlock {
  std::int64_t i_begin = 0;
  std::int64_t i_end = 0;
  std::int64_t j_begin = 0;
  std::int64_t j_end = 0;
};

/// Room for a block whose sides are rounded up to whole tiles and panels.
template <class T>
struct BlockBuffer {
  /// Pair (i, j) goes to `(i - i_begin) * stride + j - j_begin`.
  T* distances = nullptr;
  T* carries = nullptr;
  std::int64_t stride = 0;
  /// If set, the distances go to `out` instead, with pair (i, j) at
  /// `destinations[i - i_begin] + j - j_begin`.
  const std::int64_t* destinations = nullptr;
  T* out = nullptr;

  T* destination(std::int64_t row, std::int64_t column) const {
    return out + (destinations[row] + column);
  }
  /// An address to prefetch, which may lie outside the array.
  static const void* ahead(const T* at, std::uintptr_t count) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(at) + count * sizeof(T));
  }
};

/// The kernel for the best SIMD target. A distance does not depend on the block that it is in.
template <class T>
struct DistanceKernel {
  /// The width of panels. The kernel also takes plain rows, which suits few long ones.
  std::int64_t panel_width;
  void (*run)(const Rows<T>& rows, double p, const PairBlock& block, const BlockBuffer<T>& buffer);
};

/// Float takes no p between 0 and 0.5, as the root would magnify its rounding errors.
template <class T>
DistanceKernel<T> distance_kernel();
template <>
DistanceKernel<float> distance_kernel();
template <>
DistanceKernel<double> distance_kernel();

}  // namespace shapewright::kernels
