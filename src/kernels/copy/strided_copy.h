#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/copy/copy_kernel.h"
#include "kernels/loops.h"
#include "shapewright/progress.h"

namespace shapewright::kernels {

/// A copy of a box of elements between any strides. It can be run on many addresses.
class StridedCopy {
 public:
  /// A planned copy in little room.
  struct Tiling {
    std::int64_t size;
    std::vector<Loops<2>::Axis> axes;
    std::size_t row_axis;
    CopyKernel kernel;
  };

  explicit StridedCopy(std::int64_t element_size) : size_(element_size) {}
  explicit StridedCopy(const Tiling& tiling);

  /// Steps are in bytes. A `from_step` of 0 repeats.
  void add_axis(std::int64_t size, std::int64_t to_step, std::int64_t from_step);
  /// After the last axis, and before the first run.
  void plan();
  bool is_empty() const { return is_empty_; }
  Tiling tiling() const;

  /// On this thread.
  void run(void* to, const void* from) const;
  /// On all threads.
  void run(void* to, const void* from, const OnProgress& on_progress) const;

 private:
  void run_tiles(void* to, const void* from, std::int64_t begin, std::int64_t end) const;

  std::int64_t size_;
  bool is_empty_ = false;
  Loops<2> loops_;
  /// The axis of a plane's rows; its columns are the last.
  std::size_t row_axis_ = 0;
  CopyKernel kernel_ = nullptr;
};

}  // namespace shapewright::kernels
