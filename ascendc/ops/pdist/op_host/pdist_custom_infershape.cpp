// [n, m] -> [n * (n - 1) / 2].

#include <algorithm>

#include "pdist_custom_host.h"

namespace pdist {
namespace {

bool has_unknown_rank(const gert::Shape& shape) {
  return shape.GetDimNum() == 1 && shape.GetDim(0) == ge::UNKNOWN_DIM_NUM;
}

void set_length(gert::Shape& shape, int64_t length) {
  shape.SetDimNum(1);
  shape.SetDim(0, length);
}

}  // namespace

ge::graphStatus infer_shape(gert::InferShapeContext* context) {
  const gert::Shape* x = context->GetInputShape(0);
  gert::Shape* y = context->GetOutputShape(0);
  if (x == nullptr || y == nullptr) return refuse("x or y is missing");
  Attributes attributes;
  if (read_attributes(context->GetAttrs(), attributes) != ge::GRAPH_SUCCESS) {
    return ge::GRAPH_FAILED;
  }
  // Whatever x turns out to be, y is a vector.
  set_length(*y, ge::UNKNOWN_DIM);
  if (has_unknown_rank(*x)) return ge::GRAPH_SUCCESS;
  if (check_shape(*x) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;
  if (x->GetDim(0) != ge::UNKNOWN_DIM) set_length(*y, pair_count(x->GetDim(0)));
  return ge::GRAPH_SUCCESS;
}

// A maximum of -1 means that there is none.
ge::graphStatus infer_shape_range(gert::InferShapeRangeContext* context) {
  const gert::Range<gert::Shape>* x = context->GetInputShapeRange(0);
  gert::Range<gert::Shape>* y = context->GetOutputShapeRange(0);
  if (x == nullptr || y == nullptr) return refuse("x or y is missing");
  int64_t least = 0;
  int64_t most = ge::UNKNOWN_DIM;
  if (!has_unknown_rank(*x->GetMin()) && !has_unknown_rank(*x->GetMax())) {
    if (check_shape(*x->GetMin()) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;
    least = std::max<int64_t>(x->GetMin()->GetDim(0), 0);
    most = x->GetMax()->GetDim(0);
  }
  set_length(*y->GetMin(), pair_count(least));
  set_length(*y->GetMax(), most < 0 ? ge::UNKNOWN_DIM : pair_count(std::min(most, kMostRows)));
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus infer_data_type(gert::InferDataTypeContext* context) {
  return context->SetOutputDataType(0, context->GetInputDataType(0));
}

}  // namespace pdist
