#pragma once

// For tiling code that is shared with a PyTorch extension. Only the side of gert::Shape is here.

#include "exe_graph/runtime/shape.h"

struct TilingUtils {
  static size_t GetDimNum(const gert::Shape& shape) { return shape.GetDimNum(); }
  static int64_t GetDim(const gert::Shape& shape, size_t axis) { return shape.GetDim(axis, {}); }
};
