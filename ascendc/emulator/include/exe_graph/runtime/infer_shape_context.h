#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {

class InferShapeContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  const Shape* GetInputShape(size_t index) const;
  SHAPEWRIGHT_BY_PORT(InputShape)
  const Tensor* GetInputTensor(size_t index) const { return input(index); }
  SHAPEWRIGHT_BY_PORT(InputTensor)
  Shape* GetOutputShape(size_t index);
};

class InferDataTypeContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  /// DT_UNDEFINED for what is not there.
  ge::DataType GetInputDataType(size_t index) const;
  SHAPEWRIGHT_BY_PORT(InputDataType)
  ge::DataType GetOutputDataType(size_t index) const;
  ge::graphStatus SetOutputDataType(size_t index, ge::DataType dtype);
};

class InferShapeRangeContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  const Range<Shape>* GetInputShapeRange(size_t index) const;
  SHAPEWRIGHT_BY_PORT(InputShapeRange)
  const TensorRange* GetInputTensorRange(size_t index) const;
  SHAPEWRIGHT_BY_PORT(InputTensorRange)
  Range<Shape>* GetOutputShapeRange(size_t index);
};

}  // namespace gert
