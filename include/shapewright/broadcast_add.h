#pragma once

#include <string_view>

#include "shapewright/progress.h"
#include "shapewright/static_shape.h"
#include "shapewright/tensor.h"

// alpha * x + beta * y on the CPU, for float16, bfloat16, float32, float64, int32 and int64 of any
// rank and strides. Both have one dtype. Bad arguments throw UsageError before any work starts.

namespace shapewright {

struct BroadcastAddOptions {
  /// Whole numbers for integer tensors, whose arithmetic wraps around.
  Scalar alpha = 1;
  Scalar beta = 1;
  Align align = Align::kRight;
  /// It is called on the calling thread.
  OnProgress on_progress;
};

Tensor broadcast_add(const TensorView& x, const TensorView& y,
                     const BroadcastAddOptions& options = {});
/// `out` may have any strides, and may be `x` or `y` or overlap them.
void broadcast_add_into(const TensorView& x, const TensorView& y, const MutableTensorView& out,
                        const BroadcastAddOptions& options = {});

/// The result's dtype and shape, with no data. Its strides are the dense ones that are fastest for
/// these inputs: row-major, unless the inputs' axes lie in another order.
TensorView broadcast_add_result(const TensorView& x, const TensorView& y,
                                const BroadcastAddOptions& options = {});

/// "right", "left", "center" or "centre". Throws UsageError.
Align parse_align(std::string_view name);

}  // namespace shapewright
