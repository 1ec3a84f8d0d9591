#include "kernels/pdist/passes.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <vector>

#include "base/checked.h"
#include "base/parallel.h"
#include "kernels/convert.h"
#include "kernels/pdist/normalize_kernel.h"
#include "kernels/pdist/packing.h"
#include "kernels/pdist/tiling.h"
#include "shapewright/threads.h"
#include "tensor/view.h"

namespace shapewright::kernels {
namespace {

// The tasks that are listed at a time.
constexpr std::size_t kWaveBlocks = 4096;
// Less work than this, in columns over all pairs, is done before a second thread wakes.
constexpr double kWorthThreads = 1 << 19;

template <class T>
class Passes final : public PdistPasses {
 public:
  Passes(const TensorView& x, const PdistOptions& options, std::int64_t first_row)
      : options_(options),
        rows_(x.shape[0]),
        tiling_(choose_tiling(rows_, x.shape[1], options.p, sizeof(T), kernel_.panel_width)) {
    const double work =
        static_cast<double>(pdist_offset(rows_, rows_)) * static_cast<double>(x.shape[1] + 8);
    threads_ = work < kWorthThreads ? 1 : num_threads();
    packed_ = pack_rows<T>(x, first_row, tiling_.width, options.p == 0, [&] { report(); });
    buffers_.resize(static_cast<std::size_t>(threads_));
  }

  DType computed_as() const override { return sizeof(T) == 4 ? DType::kFloat32 : DType::kFloat64; }

  void begin_stage(std::string_view stage, std::int64_t pairs) override {
    stage_ = stage;
    total_ = pairs;
    done_ = 0;
  }

  void run(const PdistPass& pass) override {
    std::vector<PairBlock> blocks;
    std::vector<PdistStatistics> parts;
    for (RowRange left = pass.rows; left.begin < left.end; blocks.clear()) {
      while (left.begin < left.end && blocks.size() < kWaveBlocks)
        take_strip(tiling_, rows_, left, blocks);
      if (pass.gathered != nullptr) parts.assign(blocks.size(), {});
      share(std::ssize(blocks), [&](std::int64_t task, int worker) {
        const auto index = static_cast<std::size_t>(task);
        const PdistStatistics part = run_block(pass, blocks[index], buffer_of(worker));
        if (pass.gathered != nullptr) parts[index] = part;
      });
      for (const PdistStatistics& part : parts)
        *pass.gathered = merge_statistics(*pass.gathered, part);
    }
  }

  void normalize(void* distances, std::int64_t count, const PdistStatistics& all) override {
    constexpr std::int64_t kTaskValues = 1 << 16;
    share(div_up(count, kTaskValues), [&](std::int64_t task, int /*worker*/) {
      const std::int64_t size = std::min(kTaskValues, count - task * kTaskValues);
      normalizer_.apply(static_cast<T*>(distances) + task * kTaskValues, size, all,
                        options_.epsilon);
      done_ += size;
    });
  }

 private:
  // The end of a stage is reported once, when no thread is at work.
  void share(std::int64_t tasks, const std::function<void(std::int64_t, int)>& run_task) {
    const bool was_open = done_ < total_;
    parallel_for(tasks, threads_, run_task, [&](std::int64_t) {
      if (const std::int64_t done = done_; done < total_) report(done);
    });
    if (was_open && done_ == total_) report(total_);
  }

  void report(std::int64_t done = 0) const {
    if (options_.on_progress) options_.on_progress({stage_, done, total_});
  }

  BlockBuffer<T> buffer_of(int worker) {
    // A stride of a power of two would put the rows of a tile in one set of the cache.
    const std::int64_t stride = tiling_.partners + tiling_.width;
    std::optional<Tensor>& buffer = buffers_[static_cast<std::size_t>(worker)];
    if (!buffer) buffer.emplace(computed_as(), Sizes{2, tiling_.rows, stride});
    return {buffer->data<T>(), buffer->data<T>() + tiling_.rows * stride, stride};
  }

  PdistStatistics run_block(const PdistPass& pass, const PairBlock& block, BlockBuffer<T> buffer) {
    const std::int64_t size = pass.out == nullptr ? 0 : element_size(pass.dtype);
    // Of the pair (i, j_begin) in the output, as if there were one.
    std::array<std::int64_t, kMostBlockRows> offsets;
    std::int64_t start = pdist_offset(rows_, block.i_begin) - pdist_offset(rows_, pass.rows.begin);
    for (std::int64_t r = 0, i = block.i_begin; r < tiling_.rows; ++r, start += rows_ - ++i)
      offsets[static_cast<std::size_t>(r)] = start + block.j_begin - i - 1;
    const bool is_direct = size == sizeof(T);
    if (is_direct) {
      buffer.destinations = offsets.data();
      buffer.out = static_cast<T*>(pass.out);
    }
    kernel_.run(packed_.rows, options_.p, block, buffer);

    std::int64_t pairs = 0;
    PdistStatistics part;
    for (std::int64_t r = 0; r < block.i_end - block.i_begin; ++r) {
      const std::int64_t skipped = std::max<std::int64_t>(block.i_begin + r + 1 - block.j_begin, 0);
      const std::int64_t count = block.j_end - block.j_begin - skipped;
      if (count <= 0) break;
      T* distances = is_direct ? buffer.destination(r, skipped)
                               : buffer.distances + r * buffer.stride + skipped;
      if (pass.gathered != nullptr)
        part = merge_statistics(part, normalizer_.gather(distances, count, *pass.gathered));
      if (pass.applied != nullptr)
        normalizer_.apply(distances, count, *pass.applied, options_.epsilon);
      const std::int64_t offset = (offsets[static_cast<std::size_t>(r)] + skipped) * size;
      if (pass.out != nullptr && !is_direct)
        narrow(distances, count, pass.dtype, static_cast<char*>(pass.out) + offset);
      pairs += count;
    }
    done_ += pairs;
    return part;
  }

  const PdistOptions& options_;
  std::int64_t rows_;
  DistanceKernel<T> kernel_ = distance_kernel<T>();
  NormalizeKernel<T> normalizer_ = normalize_kernel<T>();
  PdistTiling tiling_;
  int threads_ = 1;
  PackedRows<T> packed_;
  std::vector<std::optional<Tensor>> buffers_;

  std::string_view stage_ = "packing";
  std::int64_t total_ = 1;
  std::atomic<std::int64_t> done_ = 0;
};

}  // namespace

std::unique_ptr<PdistPasses> PdistPasses::make(const TensorView& x, const PdistOptions& options,
                                               std::int64_t first_row) {
  if (x.dtype == DType::kFloat64 || (options.p > 0 && options.p < 0.5))
    return std::make_unique<Passes<double>>(x, options, first_row);
  return std::make_unique<Passes<float>>(x, options, first_row);
}

}  // namespace shapewright::kernels
