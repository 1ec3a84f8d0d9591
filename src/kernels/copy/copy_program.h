#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/copy/strided_copy.h"
#include "shapewright/format.h"
#include "shapewright/tensor.h"

namespace shapewright::kernels {

/// The tiled copies that turn one tensor into another, planned once for any addresses.
class CopyProgram {
 public:
  /// Copies the start of each axis that both have, and fills the rest of `to`, which may be larger
  /// or smaller than `from`. Strides are in elements. Throws UsageError if the dtype cannot hold
  /// `fill`.
  static CopyProgram resize(const TensorView& from, const TensorView& to, const Scalar& fill);
  /// From dense data of the logical shape `dims`, stored as `stored` in `format`, to the dense
  /// logical shape `kept`, which is no larger.
  static CopyProgram restore(DType dtype, Format format, const Sizes& dims, const Sizes& stored,
                             const Sizes& kept);

  /// Offsets are in bytes. A step that `fills` reads the fill value instead.
  void add(StridedCopy& copy, std::int64_t to_offset, std::int64_t from_offset, bool fills);

  /// One element.
  const void* fill() const { return fill_.data(); }

  /// On this thread, without allocating.
  void run(void* to, const void* from) const;
  /// On all threads.
  void run(void* to, const void* from, const OnProgress& on_progress) const;

 private:
  struct Step {
    StridedCopy::Tiling tiling;
    std::int64_t to_offset;
    std::int64_t from_offset;
    bool fills;
  };

  template <class... Progress>
  void run_steps(void* to, const void* from, const Progress&... on_progress) const;

  std::vector<Step> steps_;
  /// Room for the widest dtype, complex128.
  std::array<std::int64_t, 2> fill_{};
};

}  // namespace shapewright::kernels
