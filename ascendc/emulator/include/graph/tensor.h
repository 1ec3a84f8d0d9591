#pragma once

#include <vector>

#include "graph/ascend_string.h"
#include "graph/types.h"

namespace ge {

/// The graph's shape class. Callbacks use gert::Shape instead.
class Shape {
 public:
  Shape() = default;
  explicit Shape(const std::vector<int64_t>& dims) : dims_(dims) {}

  size_t GetDimNum() const { return dims_.size(); }
  int64_t GetDim(size_t axis) const { return axis < dims_.size() ? dims_[axis] : 0; }
  std::vector<int64_t> GetDims() const { return dims_; }
  /// 0 with no dims, and -1 with an unknown one.
  int64_t GetShapeSize() const;

 private:
  std::vector<int64_t> dims_;
};

}  // namespace ge
