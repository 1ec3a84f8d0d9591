#include "host/shapes.h"

#include <algorithm>

#include "graph/tensor.h"
#include "host/notes.h"

namespace shapewright::emulator::host {

Sizes dims_of(const gert::Shape& shape) {
  Sizes dims(shape.GetDimNum());
  for (size_t axis = 0; axis < dims.size(); ++axis) dims[axis] = shape[axis];
  return dims;
}

gert::Shape shape_of(const Sizes& dims) {
  gert::Shape shape;
  for (const int64_t dim : dims) shape.AppendDim(dim);
  return shape;
}

gert::Shape ShapeHistory::unset() {
  gert::Shape shape;
  shape.is_unset_ = true;
  return shape;
}

const Site* ShapeHistory::lost_dim(const gert::Shape& shape) {
  return shape.lost_at_.line != 0 && shape.lost_axis_ >= shape.rank_ ? &shape.lost_at_ : nullptr;
}

}  // namespace shapewright::emulator::host

namespace gert {

namespace host = shapewright::emulator::host;

Shape::Shape(const std::initializer_list<int64_t>& dims) {
  if (dims.size() > kMaxDimNum) return;
  rank_ = dims.size();
  std::copy(dims.begin(), dims.end(), dims_);
}

size_t Shape::checked(size_t axis) {
  if (axis < kMaxDimNum) return axis;
  host::note(host::error("shape-misuse", {},
                         "shape[" + std::to_string(static_cast<int64_t>(axis)) +
                             "] is outside the 25 dims that a shape can hold"));
  return kMaxDimNum - 1;
}

void Shape::SetDimNum(size_t rank, Site site) {
  if (rank > kMaxDimNum) {
    host::note(host::error("shape-misuse", site,
                           "SetDimNum(" + std::to_string(static_cast<int64_t>(rank)) +
                               ") is outside the 25 dims that a shape can hold"));
  }
  rank_ = std::min(rank, kMaxDimNum);
  is_unset_ = false;
  lost_at_ = {};
}

int64_t Shape::GetDim(size_t axis, Site site) const {
  if (axis >= rank_ && lost_at_.line == 0) {
    host::note(host::warning("shape-misuse", site,
                             "GetDim(" + std::to_string(static_cast<int64_t>(axis)) +
                                 ") of the shape " + host::to_text(host::dims_of(*this)) +
                                 " reads past its rank, which CANN does not check",
                             "test GetDimNum() first"));
  }
  return axis < kMaxDimNum ? dims_[axis] : kInvalidDimValue;
}

void Shape::SetDim(size_t axis, int64_t size, Site site) {
  if (axis >= rank_) {
    lost_at_ = site;
    lost_axis_ = axis;
  }
  if (axis >= kMaxDimNum) return;
  dims_[axis] = size;
  rank_ = std::max(rank_, axis);
}

Shape& Shape::AppendDim(int64_t size) {
  if (rank_ < kMaxDimNum) dims_[rank_++] = size;
  is_unset_ = false;
  return *this;
}

int64_t Shape::GetShapeSize(Site site) const {
  int64_t size = 1;
  for (size_t axis = 0; axis < rank_; ++axis) {
    if (__builtin_mul_overflow(size, dims_[axis], &size)) return kInvalidDimValue;
  }
  // A negative answer is how many operators find out that a dim is unknown.
  if (size > 0 && std::any_of(dims_, dims_ + rank_, [](int64_t dim) { return dim < 0; })) {
    host::note(host::warning("shape-misuse", site,
                             "GetShapeSize() of " + host::to_text(host::dims_of(*this)) + " is " +
                                 std::to_string(size) + ", as it multiplies the unknown dims",
                             "test each dim for -1 first"));
  }
  return size;
}

bool Shape::operator==(const Shape& other) const {
  return std::equal(dims_, dims_ + rank_, other.dims_, other.dims_ + other.rank_);
}

}  // namespace gert

int64_t ge::Shape::GetShapeSize() const {
  int64_t size = dims_.empty() ? 0 : 1;
  for (const int64_t dim : dims_) {
    if (dim < 0) return UNKNOWN_DIM;
    if (__builtin_mul_overflow(size, dim, &size)) return 0;
  }
  return size;
}
