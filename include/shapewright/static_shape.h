#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

// Shapes that are known when the program is compiled:
//
//     using Sum = Broadcast<StaticShape<8, 1, 64>, StaticShape<32, 1>>;  // StaticShape<8, 32, 64>
//     std::array<float, Sum::kCount> buffer;

namespace shapewright {

/// Where the axes of the lower-rank operand of a broadcast sit among those of the other. NumPy and
/// ONNX align to the right.
enum class Align : std::uint8_t { kRight, kLeft, kCenter };

// Not part of the interface.
namespace internal {

/// The number of unit axes put in front of a shape to raise it to `full_rank`; the rest go behind.
/// Centring puts an odd one out in front.
constexpr std::size_t leading_axes(Align align, std::size_t rank, std::size_t full_rank) {
  if (rank >= full_rank || align == Align::kLeft) return 0;
  return align == Align::kRight ? full_rank - rank : (full_rank - rank + 1) / 2;
}

/// The dims of a broadcast; empty if the two shapes clash.
template <std::size_t RankA, std::size_t RankB>
constexpr std::optional<std::array<std::int64_t, std::max(RankA, RankB)>> broadcast_dims(
    const std::array<std::int64_t, RankA>& a, const std::array<std::int64_t, RankB>& b,
    Align align = Align::kRight) {
  std::array<std::int64_t, std::max(RankA, RankB)> result{};
  result.fill(1);
  std::size_t axis = leading_axes(align, RankA, result.size());
  for (const std::int64_t dim : a) result[axis++] = dim;
  axis = leading_axes(align, RankB, result.size());
  for (const std::int64_t dim : b) {
    std::int64_t& merged = result[axis++];
    // Not the larger of the two: an empty axis broadcast against 1 stays empty.
    if (merged == 1) merged = dim;
    if (dim != 1 && dim != merged) return std::nullopt;
  }
  return result;
}

}  // namespace internal

template <std::int64_t... Sizes>
  requires((Sizes >= 0) && ...)
struct StaticShape {
  static constexpr std::size_t kRank = sizeof...(Sizes);
  static constexpr std::array<std::int64_t, kRank> kShape = {Sizes...};
  /// The number of elements. It does not compile if it overflows.
  static constexpr std::int64_t kCount = (std::int64_t{1} * ... * Sizes);
};

/// Whether two StaticShapes broadcast together.
template <class A, class B, Align Alignment = Align::kRight>
concept Broadcastable = internal::broadcast_dims(A::kShape, B::kShape, Alignment).has_value();

/// The StaticShape of a broadcast. It does not compile if the two shapes clash.
template <Align Alignment = Align::kRight, class A, class B>
  requires Broadcastable<A, B, Alignment>
constexpr auto broadcast_shapes(A /*a*/, B /*b*/) {
  return []<std::size_t... Axes>(std::index_sequence<Axes...>) {
    return StaticShape<(*internal::broadcast_dims(A::kShape, B::kShape, Alignment))[Axes]...>();
  }(std::make_index_sequence<std::max(A::kRank, B::kRank)>());
}

template <class A, class B, Align Alignment = Align::kRight>
using Broadcast = decltype(broadcast_shapes<Alignment>(A(), B()));

}  // namespace shapewright
