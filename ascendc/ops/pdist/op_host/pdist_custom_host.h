// The host functions, and the rules that they share.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>

#include "../op_kernel/pdist_custom_tiling.h"
#include "register/op_def_registry.h"

namespace pdist {

// The distances of this many rows would take 256 TiB.
constexpr int64_t kMostRows = int64_t{1} << 24;
// A copy's stride is 32 bits of bytes.
constexpr int64_t kMostColumns = int64_t{1} << 30;

inline ge::graphStatus refuse(const char* reason) {
  std::fprintf(stderr, "PdistCustom: %s\n", reason);
  return ge::GRAPH_FAILED;
}

inline int64_t pair_count(int64_t rows) { return rows * (rows - 1) / 2; }

// -1, an unknown dim, passes.
inline ge::graphStatus check_shape(const gert::Shape& x) {
  if (x.GetDimNum() != 2) return refuse("x must have two axes");
  if (x.GetDim(0) < -1 || x.GetDim(1) < -1) return refuse("x has a negative dim");
  if (x.GetDim(0) > kMostRows) return refuse("x has more than 2^24 rows");
  if (x.GetDim(1) > kMostColumns) return refuse("x has more than 2^30 columns");
  return ge::GRAPH_SUCCESS;
}

struct Attributes {
  float p = 2;
  Normalization normalization = kNone;
  float scale = 1;
  float epsilon = 0;
};

// By their order in the OpDef.
inline ge::graphStatus read_attributes(const gert::RuntimeAttrs* given, Attributes& read) {
  if (given == nullptr || given->GetAttrNum() < 4) return refuse("attributes are missing");
  read.p = *given->GetFloat(0);
  const char* normalization = given->GetStr(1);
  read.scale = *given->GetFloat(2);
  read.epsilon = *given->GetFloat(3);
  if (std::isnan(read.p) || read.p < 0) return refuse("p must be 0 or more");
  if (!std::isfinite(read.scale)) return refuse("scale must be finite");
  if (!std::isfinite(read.epsilon) || read.epsilon < 0) {
    return refuse("epsilon must be finite and 0 or more");
  }
  if (std::strcmp(normalization, "none") == 0) {
    read.normalization = kNone;
  } else if (std::strcmp(normalization, "softmax") == 0) {
    read.normalization = kSoftmax;
  } else if (std::strcmp(normalization, "layer_norm") == 0) {
    read.normalization = kLayerNorm;
  } else {
    return refuse("normalization must be none, softmax or layer_norm");
  }
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus infer_shape(gert::InferShapeContext* context);
ge::graphStatus infer_shape_range(gert::InferShapeRangeContext* context);
ge::graphStatus infer_data_type(gert::InferDataTypeContext* context);
ge::graphStatus tile(gert::TilingContext* context);

}  // namespace pdist
