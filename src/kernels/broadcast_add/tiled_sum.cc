// The kernel takes rows of dense elements. Short axes are joined into one longer row, and an
// operand that is not dense along that row goes through a buffer. A buffer is filled again only
// when its source moves, so a bias of three channels is spelled out once.

#include "kernels/broadcast_add/tiled_sum.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "kernels/copy/strided_copy.h"

namespace shapewright::kernels {
namespace {

using Extents = Loops<3>::Extents;
enum Operand : std::uint8_t { kOut, kX, kY };

constexpr std::int64_t kBufferBytes = 8 << 10;
constexpr std::int64_t kStreamedBytes = 512 << 10;
// A row shorter than this many elements costs more to start than to add.
constexpr std::int64_t kShortRow = 16;
constexpr std::int64_t kTransposedRows = 32;

struct Tiling {
  /// A row of the kernel's spans the axes from this one on.
  std::size_t first_joined = 0;
  /// The axis along which the kernel's rows follow each other, if there are several.
  std::optional<std::size_t> row_axis;
  std::array<bool, 3> is_buffered{};
  bool y_repeats = false;
};

// Whether an operand steps by `step` bytes from each element of a row to the next.
bool steps_by(const Loops<3>& loops, std::size_t first, Operand operand, std::int64_t step) {
  for (std::size_t k = loops.rank(); k-- > first; step *= loops[k].size) {
    if (loops[k].size > 1 && loops[k].strides[operand] != step) return false;
  }
  return true;
}

void swap_inputs(SumJob& job) {
  std::swap(job.x, job.y);
  std::swap(job.alpha, job.beta);
  for (std::size_t k = 0; k < job.loops.rank(); ++k)
    std::swap(job.loops[k].strides[kX], job.loops[k].strides[kY]);
}

// Sets the blocks of the job's loops.
Tiling choose_tiling(SumJob& job) {
  Loops<3>& loops = job.loops;
  const std::int64_t size = job.element_size;
  std::int64_t room = kBufferBytes / size;
  Tiling tiling{.first_joined = loops.rank() - 1};
  const bool joins = loops.last().size < kShortRow && loops[loops.rank() - 2].size > 1;
  if (joins) {
    for (std::size_t k = loops.rank(); k-- > 0 && room > 1; room /= loops[k].size) {
      tiling.first_joined = k;
      // Whole vectors, so that every tile starts as aligned as the first.
      loops[k].block = room >= loops[k].size ? loops[k].size : room > 32 ? room / 32 * 32 : room;
    }
  }
  const auto is_constant = [&](Operand input) {
    return steps_by(loops, tiling.first_joined, input, 0);
  };
  if (is_constant(kX)) swap_inputs(job);
  tiling.y_repeats = is_constant(kY);
  std::size_t denser = loops.rank();
  for (const Operand operand : {kOut, kX, kY}) {
    tiling.is_buffered[operand] = !(operand == kY && tiling.y_repeats) &&
                                  !steps_by(loops, tiling.first_joined, operand, size);
    if (tiling.is_buffered[operand]) denser = std::min(denser, loops.denser_axis(operand));
  }
  if (joins) return tiling;

  if (std::ranges::count(tiling.is_buffered, true) == 0) room = kStreamedBytes / size;
  const bool transposes = denser < loops.rank();
  tiling.row_axis = transposes ? denser : loops.rank() - 2;
  const std::int64_t height = transposes ? std::min(loops[denser].size, kTransposedRows) : 1;
  loops.last().block = std::min(loops.last().size, room / height);
  loops[*tiling.row_axis].block = room / loops.last().block;
  return tiling;
}

// One operand's part of a tile, as dense rows.
class Buffer {
 public:
  std::byte* data() { return bytes_.data(); }

  void fill(const SumJob& job, Operand operand, const Extents& extents, const std::byte* from) {
    if (plan(job, operand, extents) || from != source_) copy_->run(data(), from);
    source_ = from;
  }

  void drain(const SumJob& job, const Extents& extents, std::byte* to) {
    plan(job, kOut, extents);
    copy_->run(to, data());
  }

 private:
  // Returns whether the tile has another shape than the last.
  bool plan(const SumJob& job, Operand operand, const Extents& extents) {
    const std::size_t rank = job.loops.rank();
    if (copy_ && std::equal(extents.data(), extents.data() + rank, extents_.data())) return false;
    std::copy_n(extents.data(), rank, extents_.data());
    copy_.emplace(job.element_size);
    std::int64_t dense = job.element_size;
    for (std::size_t k = rank; k-- > 0; dense *= extents[k]) {
      const std::int64_t own = job.loops[k].strides[operand];
      copy_->add_axis(extents[k], operand == kOut ? own : dense, operand == kOut ? dense : own);
    }
    copy_->plan();
    return true;
  }

  alignas(64) std::array<std::byte, kBufferBytes> bytes_;
  std::optional<StridedCopy> copy_;
  Extents extents_;
  const std::byte* source_ = nullptr;
};

void run_tiles(const SumJob& job, const Tiling& tiling, std::int64_t begin, std::int64_t end) {
  std::array<Buffer, 3> buffers;
  job.loops.walk(begin, end, [&](const auto& offsets, const Extents& extents) {
    std::int64_t columns = 1;
    for (std::size_t k = tiling.first_joined; k < job.loops.rank(); ++k) columns *= extents[k];
    const auto row_step = [&](Operand operand) {
      if (tiling.is_buffered[operand]) return columns * job.element_size;
      return tiling.row_axis ? job.loops[*tiling.row_axis].strides[operand] : 0;
    };
    const auto read = [&](Operand input, const void* data) -> const std::byte* {
      const std::byte* from = static_cast<const std::byte*>(data) + offsets[input];
      if (!tiling.is_buffered[input]) return from;
      buffers[input].fill(job, input, extents, from);
      return buffers[input].data();
    };
    std::byte* out = static_cast<std::byte*>(job.out) + offsets[kOut];
    job.kernel({tiling.is_buffered[kOut] ? buffers[kOut].data() : out, read(kX, job.x),
                read(kY, job.y), tiling.row_axis ? extents[*tiling.row_axis] : 1, columns,
                row_step(kOut), row_step(kX), row_step(kY), tiling.y_repeats, job.alpha, job.beta});
    if (tiling.is_buffered[kOut]) buffers[kOut].drain(job, extents, out);
  });
}

}  // namespace

void run_sum(SumJob& job, const OnProgress& on_progress) {
  job.loops.merge();
  const Tiling tiling = choose_tiling(job);
  job.loops.share(
      job.element_size, "adding", on_progress,
      [&](std::int64_t begin, std::int64_t end) { run_tiles(job, tiling, begin, end); });
}

}  // namespace shapewright::kernels
