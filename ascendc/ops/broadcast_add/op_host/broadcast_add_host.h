// The host functions, and the rules that they share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>

#include "register/op_def_registry.h"

namespace broadcast {

inline ge::graphStatus refuse(const char* reason) {
  std::fprintf(stderr, "BroadcastAdd: %s\n", reason);
  return ge::GRAPH_FAILED;
}

enum class Align { kRight, kLeft, kCenter };

struct Attributes {
  float alpha = 1;
  float beta = 1;
  Align align = Align::kRight;
};

// By their order in the OpDef.
inline ge::graphStatus read_attributes(const gert::RuntimeAttrs* given, Attributes& read) {
  if (given == nullptr || given->GetAttrNum() < 3) return refuse("attributes are missing");
  read.alpha = *given->GetFloat(0);
  read.beta = *given->GetFloat(1);
  const char* align = given->GetStr(2);
  if (std::strcmp(align, "right") == 0) {
    read.align = Align::kRight;
  } else if (std::strcmp(align, "left") == 0) {
    read.align = Align::kLeft;
  } else if (std::strcmp(align, "center") == 0 || std::strcmp(align, "centre") == 0) {
    read.align = Align::kCenter;
  } else {
    return refuse("align must be right, left or center");
  }
  return ge::GRAPH_SUCCESS;
}

// The dim at `axis`, once unit axes have brought the shape up to `rank`.
inline int64_t aligned_dim(const gert::Shape& shape, size_t rank, Align align, size_t axis) {
  const size_t missing = rank - shape.GetDimNum();
  size_t before = 0;
  if (align == Align::kRight) before = missing;
  if (align == Align::kCenter) before = (missing + 1) / 2;
  return axis >= before && axis - before < shape.GetDimNum() ? shape.GetDim(axis - before) : 1;
}

// Takes unknown dims and ranks.
ge::graphStatus broadcast_shapes(const gert::Shape& x, const gert::Shape& y, Align align,
                                 gert::Shape& z);

ge::graphStatus infer_shape(gert::InferShapeContext* context);
ge::graphStatus infer_shape_range(gert::InferShapeRangeContext* context);
ge::graphStatus infer_data_type(gert::InferDataTypeContext* context);
ge::graphStatus tile(gert::TilingContext* context);

}  // namespace broadcast
