#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "base/checked.h"
#include "base/parallel.h"
#include "shapewright/progress.h"
#include "shapewright/threads.h"

namespace shapewright::kernels {

/// Nested loops over `kOperands` strided arrays, of which the first is written, cut into tiles.
/// Nothing is allocated, so that small arrays cost little.
template <std::size_t kOperands>
class Loops {
 public:
  /// In bytes, for each operand.
  using Offsets = std::array<std::int64_t, kOperands>;
  struct Axis {
    std::int64_t size;
    Offsets strides;
    /// A tile's extent.
    std::int64_t block;
  };
  /// The axes are longer than 1, but for two, and their product fits in 63 bits.
  static constexpr std::size_t kMostAxes = 65;
  /// A tile's extent along each axis, which is less than `block` at the end.
  using Extents = std::array<std::int64_t, kMostAxes>;

  /// In any order. No size is 0.
  void add(std::int64_t size, const Offsets& strides) {
    if (size == 1) return;
    std::size_t at = rank_++;
    for (; at > 0 && std::abs(axes_[at - 1].strides[0]) < std::abs(strides[0]); --at)
      axes_[at] = axes_[at - 1];
    axes_[at] = {size, strides, 1};
  }

  /// Joins axes that follow on from each other in every operand. It leaves at least two, with the
  /// written operand's shortest stride last.
  void merge() {
    std::size_t kept = 0;
    for (std::size_t k = 0; k < rank_; ++k) {
      Axis axis = axes_[k];
      bool follows = kept > 0;
      for (std::size_t i = 0; follows && i < kOperands; ++i)
        follows = axes_[kept - 1].strides[i] == axis.strides[i] * axis.size;
      if (follows) axis.size *= axes_[--kept].size;
      axes_[kept++] = axis;
    }
    for (rank_ = kept; rank_ < 2; ++rank_) {
      if (rank_ == 1) axes_[1] = axes_[0];
      axes_[0] = {1, {}, 1};
    }
  }

  std::size_t rank() const { return rank_; }
  Axis& operator[](std::size_t k) { return axes_[k]; }
  const Axis& operator[](std::size_t k) const { return axes_[k]; }
  Axis& last() { return axes_[rank_ - 1]; }
  const Axis& last() const { return axes_[rank_ - 1]; }
  void add_last(const Axis& axis) { axes_[rank_++] = axis; }
  void remove_last() { --rank_; }

  /// An axis but the last along which an operand steps less than along the last; else rank().
  std::size_t denser_axis(std::size_t operand) const {
    std::size_t best = rank_;
    std::int64_t least = std::abs(last().strides[operand]);
    for (std::size_t k = 0; k + 1 < rank_; ++k) {
      if (const std::int64_t step = std::abs(axes_[k].strides[operand]);
          step != 0 && step < least) {
        least = step;
        best = k;
      }
    }
    return best;
  }

  std::int64_t tile_count() const {
    std::int64_t count = 1;
    for (std::size_t k = 0; k < rank_; ++k) count *= tiles_along(k);
    return count;
  }

  /// Calls `visit(offsets, extents)` for the tiles from `begin` up to `end`.
  template <class Visit>
  void walk(std::int64_t begin, std::int64_t end, const Visit& visit) const {
    Offsets offsets{};
    Extents starts;
    Extents extents;
    const auto move = [&](std::size_t k, std::int64_t to) {
      for (std::size_t i = 0; i < kOperands; ++i)
        offsets[i] += (to - starts[k]) * axes_[k].strides[i];
      starts[k] = to;
      extents[k] = std::min(axes_[k].block, axes_[k].size - to);
    };
    std::int64_t rest = begin;
    for (std::size_t k = rank_; k-- > 0;) {
      starts[k] = 0;
      move(k, rest == 0 ? 0 : rest % tiles_along(k) * axes_[k].block);
      if (rest != 0) rest /= tiles_along(k);
    }
    for (std::int64_t tile = begin; tile < end; ++tile) {
      visit(offsets, extents);
      for (std::size_t k = rank_; k-- > 0;) {
        const std::int64_t next = starts[k] + axes_[k].block;
        move(k, next < axes_[k].size ? next : 0);
        if (starts[k] != 0) break;
      }
    }
  }

  /// Calls `run(begin, end)` for runs of tiles, on several threads if the work is worth it.
  template <class Run>
  void share(std::int64_t element_size, std::string_view stage, const OnProgress& on_progress,
             const Run& run) const {
    constexpr std::int64_t kTaskBytes = 512 << 10;
    std::int64_t tile_bytes = element_size;
    for (std::size_t k = 0; k < rank_; ++k) tile_bytes *= std::min(axes_[k].block, axes_[k].size);
    const std::int64_t tiles = tile_count();
    if (tiles * tile_bytes <= kTaskBytes) return run(0, tiles);
    const std::int64_t each = div_up(kTaskBytes, tile_bytes);
    const std::int64_t tasks = div_up(tiles, each);
    const auto report = [&](std::int64_t done) {
      if (on_progress) on_progress({stage, done, tasks});
    };
    parallel_for(
        tasks, num_threads(),
        [&](std::int64_t task, int) { run(task * each, std::min((task + 1) * each, tiles)); },
        [&](std::int64_t done) { report(std::min(done, tasks - 1)); });
    report(tasks);
  }

 private:
  std::int64_t tiles_along(std::size_t k) const {
    return axes_[k].block >= axes_[k].size ? 1 : div_up(axes_[k].size, axes_[k].block);
  }

  std::array<Axis, kMostAxes> axes_;
  std::size_t rank_ = 0;
};

}  // namespace shapewright::kernels
