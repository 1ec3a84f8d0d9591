#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "kernels/pdist/distance_kernel.h"
#include "shapewright/tensor.h"

namespace shapewright::kernels {

template <class T>
struct PackedRows {
  Rows<T> rows;
  /// Empty if the input is read where it lies.
  std::optional<Tensor> copy;
};

/// The rows of `x` from `first` on, in panels of `width`. `on_tick` may throw to cancel.
template <class T>
PackedRows<T> pack_rows(const TensorView& x, std::int64_t first, std::int64_t width,
                        bool looks_for_nan, const std::function<void()>& on_tick);

}  // namespace shapewright::kernels
