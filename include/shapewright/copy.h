#pragma once

#include <cstdint>
#include <optional>

#include "shapewright/format.h"
#include "shapewright/progress.h"
#include "shapewright/tensor.h"

// The copies around an inference, on the CPU: between Ascend's formats, up to a gear and back. They
// take any strides and any dtype of whole bytes, and `out` must not overlap `x`. Bad arguments
// throw UsageError before any work starts.

namespace shapewright {

struct FormatOptions {
  /// The logical shape, channels first. A blocked format does not tell it, and neither does an `x`
  /// that is a flat buffer.
  std::optional<Sizes> shape;
  /// The length of the innermost block; a result has by default 32 for 8-bit integers and otherwise
  /// 16. An `x` with its storage shape has its own, and a flat one needs it if its size fits two.
  std::optional<std::int64_t> c0;
  /// It is called on the calling thread.
  OnProgress on_progress;
};

/// The padding of a blocked format is written as zeros, and never read.
Tensor convert_format(const TensorView& x, Format from, Format to,
                      const FormatOptions& options = {});
void convert_format_into(const TensorView& x, Format from, Format to, const MutableTensorView& out,
                         const FormatOptions& options = {});

/// Extends each axis at its end. The dtype must hold `fill`, if it is an integer type.
Tensor pad(const TensorView& x, const Sizes& shape, const Scalar& fill = 0,
           const OnProgress& on_progress = nullptr);
void pad_into(const TensorView& x, const MutableTensorView& out, const Scalar& fill = 0,
              const OnProgress& on_progress = nullptr);

/// Copies the start of each axis.
Tensor crop(const TensorView& x, const Sizes& shape, const OnProgress& on_progress = nullptr);
void crop_into(const TensorView& x, const MutableTensorView& out,
               const OnProgress& on_progress = nullptr);

}  // namespace shapewright
