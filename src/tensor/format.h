#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/checked.h"
#include "shapewright/dtype.h"
#include "shapewright/format.h"

namespace shapewright {

/// The rows in one fractal, whatever the dtype.
inline constexpr std::int64_t kFractalRows = 16;
/// C0, the length of the innermost block. Float32 has 8 instead where the cube unit computes in it.
std::int64_t block_length(DType dtype);

namespace format_detail {

template <class Dim>
Dim blocks(Dim size, std::int64_t length) {
  if constexpr (std::integral<Dim>) {
    return div_up(size, length);
  } else {
    return ceil_div(size, length);
  }
}

template <class Dim>
Dim times(Dim a, Dim b) {
  if constexpr (std::integral<Dim>) {
    return checked_mul(a, b);
  } else {
    return a * b;
  }
}

}  // namespace format_detail

/// The shape in `format` of a tensor whose logical dims, channels first, are `dims`. A dim is a
/// number or a formula. Empty if the format does not take that rank.
template <class Dim>
std::optional<std::vector<Dim>> storage_shape(Format format, const std::vector<Dim>& dims,
                                              std::int64_t c0) {
  using format_detail::blocks;
  using format_detail::times;
  using Stored = std::vector<Dim>;
  const Stored& d = dims;
  const std::size_t rank = d.size();
  switch (format) {
    case Format::kNchw:
    case Format::kNcdhw:
    case Format::kNd:
      return d;
    case Format::kNhwc:
      if (rank != 4) break;
      return Stored{d[0], d[2], d[3], d[1]};
    case Format::kNc1hwc0:
      if (rank != 4) break;
      return Stored{d[0], blocks(d[1], c0), d[2], d[3], c0};
    case Format::kNdc1hwc0:
      if (rank != 5) break;
      return Stored{d[0], d[2], blocks(d[1], c0), d[3], d[4], c0};
    case Format::kFractalZ:
    case Format::kFractalZ3d: {
      if (format == Format::kFractalZ && rank == 2) {
        return Stored{blocks(d[0], c0), blocks(d[1], kFractalRows), kFractalRows, c0};
      }
      if (rank != (format == Format::kFractalZ ? 4 : 5)) break;
      Dim fractals = blocks(d[1], c0);
      for (std::size_t axis = 2; axis < rank; ++axis) fractals = times(fractals, d[axis]);
      return Stored{fractals, blocks(d[0], kFractalRows), kFractalRows, c0};
    }
    case Format::kFractalNz: {
      if (rank == 0) break;
      if (rank == 1) return Stored{1, blocks(d[0], kFractalRows), kFractalRows, c0};
      Stored stored(d.begin(), d.end() - 2);
      stored.insert(stored.end(),
                    {blocks(d[rank - 1], c0), blocks(d[rank - 2], kFractalRows), kFractalRows, c0});
      return stored;
    }
  }
  return std::nullopt;
}

/// FRACTAL_Z for the filter [N, C / groups, H, W] of a grouped convolution, where several groups
/// share a fractal. Empty unless the sizes are positive and `groups` divides N.
std::optional<std::vector<std::int64_t>> grouped_filter_shape(
    const std::array<std::int64_t, 4>& filter, std::int64_t groups, std::int64_t c0);

}  // namespace shapewright
