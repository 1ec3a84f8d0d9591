#include "kernels/copy/strided_copy.h"

#include <algorithm>
#include <bit>

namespace shapewright::kernels {
namespace {

// Read and written, a plane that is gone over several times stays in a first-level cache of 32 KiB.
constexpr std::int64_t kCachedBytes = 12 << 10;
constexpr std::int64_t kStreamedBytes = 512 << 10;
constexpr std::int64_t kSquareSide = 64;

}  // namespace

StridedCopy::StridedCopy(const Tiling& tiling)
    : size_(tiling.size), row_axis_(tiling.row_axis), kernel_(tiling.kernel) {
  for (const Loops<2>::Axis& axis : tiling.axes) loops_.add_last(axis);
}

StridedCopy::Tiling StridedCopy::tiling() const {
  return {size_, {&loops_[0], &loops_.last() + 1}, row_axis_, kernel_};
}

void StridedCopy::add_axis(std::int64_t size, std::int64_t to_step, std::int64_t from_step) {
  is_empty_ = is_empty_ || size == 0;
  if (!is_empty_) loops_.add(size, {to_step, from_step});
}

void StridedCopy::plan() {
  loops_.merge();
  const auto is_dense = [&] { return loops_.last().strides == Loops<2>::Offsets{size_, size_}; };
  // A short row, such as a block of C0, moves as one element.
  if (const std::int64_t bytes = loops_.last().size * size_;
      is_dense() && bytes <= kWidestElement &&
      std::has_single_bit(static_cast<std::uint64_t>(bytes))) {
    size_ = bytes;
    loops_.remove_last();
    loops_.merge();
  }
  kernel_ = copy_kernel(size_);

  const std::size_t denser = loops_.denser_axis(1);
  const bool transposes = denser < loops_.rank();
  row_axis_ = transposes ? denser : loops_.rank() - 2;
  auto& rows = loops_[row_axis_];
  auto& columns = loops_.last();
  const std::int64_t room =
      (transposes || columns.size < 16 ? kCachedBytes : kStreamedBytes) / size_;
  // Whole cache lines along the columns, and all of a side that is short.
  const std::int64_t height = transposes ? std::min(rows.size, kSquareSide) : 1;
  columns.block = std::min(columns.size, std::max<std::int64_t>(room / height / 16 * 16, 16));
  rows.block =
      std::max(room / columns.block / 16 * 16, std::max(height, room / columns.block % 16));
}

void StridedCopy::run_tiles(void* to, const void* from, std::int64_t begin,
                            std::int64_t end) const {
  const auto& rows = loops_[row_axis_].strides;
  const auto& columns = loops_.last().strides;
  loops_.walk(begin, end, [&](const auto& offsets, const auto& extents) {
    kernel_({static_cast<std::byte*>(to) + offsets[0],
             static_cast<const std::byte*>(from) + offsets[1], extents[row_axis_],
             extents[loops_.rank() - 1], rows[0], columns[0], rows[1], columns[1]});
  });
}

void StridedCopy::run(void* to, const void* from) const {
  if (!is_empty_) run_tiles(to, from, 0, loops_.tile_count());
}

void StridedCopy::run(void* to, const void* from, const OnProgress& on_progress) const {
  if (is_empty_) return;
  loops_.share(size_, "copying", on_progress,
               [&](std::int64_t begin, std::int64_t end) { run_tiles(to, from, begin, end); });
}

}  // namespace shapewright::kernels
