#include <algorithm>
#include <limits>

#include "broadcast_add_host.h"

namespace broadcast {
namespace {

constexpr int64_t kNoLimit = std::numeric_limits<int64_t>::max();

// The sizes that an axis may have.
struct Sizes {
  int64_t least;
  int64_t most;

  bool is_empty() const { return least > most; }
  bool has_one() const { return least <= 1 && most >= 1; }
};

// Either the two are equal, or one is 1 and yields to the other, even to 0.
Sizes broadcast_sizes(Sizes x, Sizes y) {
  Sizes z{kNoLimit, -1};
  const auto allow = [&z](Sizes more) {
    if (!more.is_empty()) z = {std::min(z.least, more.least), std::max(z.most, more.most)};
  };
  allow({std::max(x.least, y.least), std::min(x.most, y.most)});
  if (x.has_one()) allow(y);
  if (y.has_one()) allow(x);
  return z;
}

// CANN writes -1 for an unknown dim, and for a range with no maximum.
Sizes sizes_between(int64_t least, int64_t most) {
  return {std::max<int64_t>(least, 0), most < 0 ? kNoLimit : most};
}

bool has_unknown_rank(const gert::Shape& shape) {
  return shape.GetDimNum() == 1 && shape.GetDim(0) == ge::UNKNOWN_DIM_NUM;
}

}  // namespace

ge::graphStatus broadcast_shapes(const gert::Shape& x, const gert::Shape& y, Align align,
                                 gert::Shape& z) {
  if (has_unknown_rank(x) || has_unknown_rank(y)) {
    z = gert::Shape({ge::UNKNOWN_DIM_NUM});
    return ge::GRAPH_SUCCESS;
  }
  const size_t rank = std::max(x.GetDimNum(), y.GetDimNum());
  z.SetDimNum(rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    const int64_t a = aligned_dim(x, rank, align, axis);
    const int64_t b = aligned_dim(y, rank, align, axis);
    const Sizes sizes = broadcast_sizes(sizes_between(a, a), sizes_between(b, b));
    if (sizes.is_empty()) return refuse("the shapes of x and y do not broadcast");
    z.SetDim(axis, sizes.least == sizes.most ? sizes.least : ge::UNKNOWN_DIM);
  }
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus infer_shape(gert::InferShapeContext* context) {
  const gert::Shape* x = context->GetInputShape(0);
  const gert::Shape* y = context->GetInputShape(1);
  gert::Shape* z = context->GetOutputShape(0);
  if (x == nullptr || y == nullptr || z == nullptr) return refuse("x, y or z is missing");
  Attributes attributes;
  if (read_attributes(context->GetAttrs(), attributes) != ge::GRAPH_SUCCESS) {
    return ge::GRAPH_FAILED;
  }
  return broadcast_shapes(*x, *y, attributes.align, *z);
}

ge::graphStatus infer_shape_range(gert::InferShapeRangeContext* context) {
  const gert::Range<gert::Shape>* x = context->GetInputShapeRange(0);
  const gert::Range<gert::Shape>* y = context->GetInputShapeRange(1);
  gert::Range<gert::Shape>* z = context->GetOutputShapeRange(0);
  if (x == nullptr || y == nullptr || z == nullptr) return refuse("x, y or z is missing");
  Attributes attributes;
  if (read_attributes(context->GetAttrs(), attributes) != ge::GRAPH_SUCCESS) {
    return ge::GRAPH_FAILED;
  }
  if (has_unknown_rank(*x->GetMax()) || has_unknown_rank(*y->GetMax())) {
    *z->GetMin() = *z->GetMax() = gert::Shape({ge::UNKNOWN_DIM_NUM});
    return ge::GRAPH_SUCCESS;
  }
  const size_t rank = std::max(x->GetMax()->GetDimNum(), y->GetMax()->GetDimNum());
  z->GetMin()->SetDimNum(rank);
  z->GetMax()->SetDimNum(rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    const auto sizes_of = [&](const gert::Range<gert::Shape>& range) {
      return sizes_between(aligned_dim(*range.GetMin(), rank, attributes.align, axis),
                           aligned_dim(*range.GetMax(), rank, attributes.align, axis));
    };
    const Sizes sizes = broadcast_sizes(sizes_of(*x), sizes_of(*y));
    if (sizes.is_empty()) return refuse("no shapes in the ranges of x and y broadcast");
    z->GetMin()->SetDim(axis, sizes.least);
    z->GetMax()->SetDim(axis, sizes.most == kNoLimit ? ge::UNKNOWN_DIM : sizes.most);
  }
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus infer_data_type(gert::InferDataTypeContext* context) {
  if (context->GetInputDataType(0) != context->GetInputDataType(1)) {
    return refuse("x and y must have one dtype");
  }
  return context->SetOutputDataType(0, context->GetInputDataType(0));
}

}  // namespace broadcast
