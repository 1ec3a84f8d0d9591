#pragma once

#include <algorithm>

#include "ops/op_context.h"

namespace shapewright {

/// Input `i`, which is (N, spatial..., C) if `is_last`, as (N, C, spatial...).
inline Shape channels_first(OpContext& op, std::size_t i, bool is_last = true) {
  Shape x = op.shape_of_min_rank(i, 3);
  if (is_last) std::rotate(x.begin() + 1, x.end() - 1, x.end());
  return x;
}

/// The way back, for a shape of rank 3 or more.
inline Shape channels_last(Shape y, bool is_last = true) {
  if (is_last) std::rotate(y.begin() + 1, y.begin() + 2, y.end());
  return y;
}

}  // namespace shapewright
