#pragma once

#include <vector>

#include "op_common/op_host/util/shape_util.h"

namespace shapewright::emulator::host {

/// False unless the tensor has known values of a 32- or 64-bit integer type.
bool read_integers(const gert::Tensor* tensor, std::vector<int64_t>& values, Site site);

}  // namespace shapewright::emulator::host

namespace Ops::Base {

/// Leaves `shape` as it is if the values are not known.
template <typename T>
void GetValueToShape(
    const gert::Tensor* tensor, gert::Shape& shape,
    shapewright::emulator::host::Site site = shapewright::emulator::host::Site::here()) {
  const T* values = tensor->GetData<T>(site);
  if (values == nullptr) return;
  shape.SetScalar();
  for (int64_t i = 0; i < tensor->GetShapeSize(); ++i) shape.AppendDim(values[i]);
}

template <typename Context, typename T>
bool GetConstInt(
    Context* context, int64_t index, T& value,
    shapewright::emulator::host::Site site = shapewright::emulator::host::Site::here()) {
  std::vector<int64_t> values;
  if (!read_integers(context->GetInputTensor(index), values, site) || values.empty()) return false;
  value = static_cast<T>(values[0]);
  return true;
}

template <typename Context>
bool GetConstIntToShape(
    Context* context, int64_t index, gert::Shape& shape,
    shapewright::emulator::host::Site site = shapewright::emulator::host::Site::here()) {
  std::vector<int64_t> values;
  if (!read_integers(context->GetInputTensor(index), values, site)) return false;
  shape.SetScalar();
  for (const int64_t value : values) shape.AppendDim(value);
  return true;
}

}  // namespace Ops::Base
