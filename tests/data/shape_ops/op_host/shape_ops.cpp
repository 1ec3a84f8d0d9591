// Operators that have only a host side, for the tests of --ops. One file keeps them quick to build.

#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "log/log.h"
#include "register/op_def_registry.h"

namespace {

using Context = gert::InferShapeContext;

ge::graphStatus give(Context* context, const gert::Shape& shape) {
  *context->GetOutputShape(0) = shape;
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus same_dtype(gert::InferDataTypeContext* context) {
  return context->SetOutputDataType(0, context->GetInputDataType(0));
}

// Pairs of rows. It counts its calls in a file, if the environment names one.
ge::graphStatus infer_pairs(Context* context) {
  if (const char* path = std::getenv("PAIRS_CALLS")) {
    std::FILE* file = std::fopen(path, "a");
    std::fputc('.', file);
    std::fclose(file);
  }
  const gert::Shape& x = *context->GetInputShape(0);
  if (x.GetDimNum() != 2) {
    OP_LOGE(context, "x must be a matrix, but has rank %zu", x.GetDimNum());
    return ge::GRAPH_FAILED;
  }
  return give(context, {x[0] * (x[0] - 1) / 2});
}

ge::graphStatus infer_blend(Context* context) {
  const gert::Shape& x = *context->GetInputShape(0);
  const gert::Shape& y = *context->GetInputShape(1);
  gert::Shape z = x;
  if (x.GetDimNum() != y.GetDimNum()) return ge::GRAPH_FAILED;
  for (std::size_t k = 0; k < x.GetDimNum(); ++k) {
    if (x[k] != y[k] && x[k] != 1 && y[k] != 1) return ge::GRAPH_FAILED;
    if (x[k] == 1) z[k] = y[k];
  }
  return give(context, z);
}

// [batch, time, width], with a bias of that width if there is one.
ge::graphStatus infer_frames(Context* context) {
  const gert::Shape& x = *context->GetInputShape(0);
  const gert::Shape* bias = context->GetOptionalInputShape(1);
  const std::int64_t factor = *context->GetAttrs()->GetInt(0);
  const bool pads = *context->GetAttrs()->GetBool(1);
  if (bias != nullptr && (*bias)[0] != x[2]) return ge::GRAPH_FAILED;
  if (x[1] > 6000 || (!pads && x[1] % factor != 0)) {
    OP_LOGE(context, "cannot stack %ld frames", x[1]);
    return ge::GRAPH_FAILED;
  }
  return give(context, {x[0], (x[1] + factor - 1) / factor, x[2] * factor});
}

ge::graphStatus infer_join(Context* context) {
  gert::Shape y = *context->GetDynamicInputShape(0, 0);
  for (std::size_t k = 1; const gert::Shape* x = context->GetDynamicInputShape(0, k); ++k) {
    if ((*x)[1] != y[1]) return ge::GRAPH_FAILED;
    y[0] += (*x)[0];
  }
  return give(context, y);
}

ge::graphStatus infer_repeat(Context* context) {
  gert::Shape y = *context->GetInputShape(0);
  const gert::Tensor* tensor = context->GetInputTensor(1);
  const auto* times = tensor == nullptr ? nullptr : tensor->GetData<std::int64_t>();
  for (std::size_t k = 0; k < y.GetDimNum(); ++k) y[k] = times == nullptr ? -1 : y[k] * times[k];
  return give(context, y);
}

ge::graphStatus infer_hits(Context* context) {
  *context->GetOutputShape(1) = *context->GetInputShape(0);
  return give(context, {-1, 2});
}

ge::graphStatus infer_hits_range(gert::InferShapeRangeContext* context) {
  const gert::Range<gert::Shape>& x = *context->GetInputShapeRange(0);
  *context->GetOutputShapeRange(0)->GetMin() = {0, 2};
  *context->GetOutputShapeRange(0)->GetMax() = {x.GetMax()->GetShapeSize(), 2};
  *context->GetOutputShapeRange(1)->GetMin() = *x.GetMin();
  *context->GetOutputShapeRange(1)->GetMax() = *x.GetMax();
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus hits_dtypes(gert::InferDataTypeContext* context) {
  context->SetOutputDataType(0, ge::DT_INT64);
  return context->SetOutputDataType(1, ge::DT_BOOL);
}

// What no formula fits, and faults, by the attribute.
ge::graphStatus infer_awkward(Context* context) {
  const gert::Shape& x = *context->GetInputShape(0);
  std::int64_t size = x[0];
  switch (*context->GetAttrs()->GetInt(0)) {
    case 0:
      for (size = 1; size < x[0];) size *= 2;
      break;
    case 1:
      if (size % 7 == 3) return ge::GRAPH_FAILED;
      break;
    case 2:
      if (size == 40) std::raise(SIGSEGV);
      break;
    case 3:
      return give(context, size == 1 ? gert::Shape{x[1]} : x);
    case 5:
      size += 1;
      break;
    default:
      if (size == 3000) size = 3008;
  }
  return give(context, {size, x[1]});
}

}  // namespace

namespace ops {

class Floats : public OpDef {
 protected:
  explicit Floats(const char* name) : OpDef(name) {}

  static void floats(OpParamDef& port, Option presence = REQUIRED) {
    port.ParamType(presence).DataType({ge::DT_FLOAT16, ge::DT_FLOAT});
    port.Format({ge::FORMAT_ND, ge::FORMAT_ND});
  }

  static void only(OpParamDef& port, ge::DataType dtype) {
    port.ParamType(REQUIRED).DataType({dtype, dtype}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
  }

  void finish(ge::graphStatus (*infer)(Context*)) {
    floats(Output("out"));
    SetInferShape(infer).SetInferDataType(same_dtype);
    AICore().AddConfig("ascend910b");
  }
};

struct RowPairs : Floats {
  explicit RowPairs(const char* name) : Floats(name) {
    floats(Input("x"));
    Attr("p").AttrType(OPTIONAL).Float(2);
    finish(infer_pairs);
    AICore().AddConfig("ascend310p");
  }
};
OP_ADD(RowPairs);

struct HalfBlend : OpDef {
  explicit HalfBlend(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
    Input("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
    Output("z").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
    SetInferShape(infer_blend).SetInferDataType(same_dtype);
    AICore().AddConfig("ascend910b");
  }
};
OP_ADD(HalfBlend);

struct StackFrames : Floats {
  explicit StackFrames(const char* name) : Floats(name) {
    floats(Input("x"));
    floats(Input("bias"), OPTIONAL);
    Attr("factor").AttrType(OPTIONAL).Int(2);
    Attr("pad").AttrType(OPTIONAL).Bool(false);
    finish(infer_frames);
  }
};
OP_ADD(StackFrames);

struct JoinRows : Floats {
  explicit JoinRows(const char* name) : Floats(name) {
    floats(Input("parts"), DYNAMIC);
    finish(infer_join);
  }
};
OP_ADD(JoinRows);

// ATC has a parser of its own for this name.
struct Concat : JoinRows {
  using JoinRows::JoinRows;
};
OP_ADD(Concat);

struct Repeat : Floats {
  explicit Repeat(const char* name) : Floats(name) {
    floats(Input("x"));
    only(Input("times").ValueDepend(OPTIONAL), ge::DT_INT64);
    finish(infer_repeat);
  }
};
OP_ADD(Repeat);

struct Hits : Floats {
  explicit Hits(const char* name) : Floats(name) {
    floats(Input("x"));
    only(Output("places"), ge::DT_INT64);
    only(Output("mask"), ge::DT_BOOL);
    SetInferShape(infer_hits).SetInferShapeRange(infer_hits_range).SetInferDataType(hits_dtypes);
    AICore().AddConfig("ascend910b");
  }
};
OP_ADD(Hits);

struct Awkward : Floats {
  explicit Awkward(const char* name) : Floats(name) {
    floats(Input("x"));
    Attr("kind").AttrType(REQUIRED).Int();
    finish(infer_awkward);
  }
};
OP_ADD(Awkward);

}  // namespace ops
