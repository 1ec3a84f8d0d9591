#include "runtime/backends/acl/dataset.h"

#include "base/text.h"

namespace shapewright::acl {

Dataset::Dataset(const Device& device)
    : device_(device),
      api_(device.api()),
      dataset_(api_.make(api_.aclmdlDestroyDataset, api_.aclmdlCreateDataset)) {}

// A run that failed may have allocated too.
Dataset::~Dataset() {
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    if (slots_[index].is_left_to_acl && data(index) != nullptr)
      device_.release(api_.aclrtFree, data(index));
  }
}

void Dataset::add(void* data, std::size_t bytes) {
  slots_.push_back(
      {.buffer = api_.make(api_.aclDestroyDataBuffer, api_.aclCreateDataBuffer, data, bytes),
       .is_left_to_acl = data == nullptr});
  api_.call(api_.aclmdlAddDatasetBuffer, get(), slots_.back().buffer.get());
}

void Dataset::add(PooledBuffer buffer, std::size_t bytes) {
  add(buffer.data(), bytes);
  slots_.back().memory = std::move(buffer);
}

void Dataset::set_shape(std::size_t index, aclDataType dtype, const Sizes& dims) {
  Owned<aclTensorDesc>& shape = slots_[index].shape;
  shape = api_.make(api_.aclDestroyTensorDesc, api_.aclCreateTensorDesc, dtype,
                    static_cast<int>(dims.size()), dims.data(), ACL_FORMAT_ND);
  api_.call(api_.aclmdlSetDatasetTensorDesc, get(), shape.get(), index);
}

Port Dataset::result(std::size_t index, const Port& declared) const {
  // The dataset owns it.
  const aclTensorDesc* desc = api_.get(api_.aclmdlGetDatasetTensorDesc, get(), index);
  const std::size_t rank = api_.aclGetTensorDescNumDims(desc);
  if (rank > ACL_MAX_DIM_CNT) api_.fail("the run gave no rank for " + quote(declared.name));
  Port port = declared;
  port.dims.resize(rank);
  for (std::size_t axis = 0; axis < rank; ++axis)
    api_.call(api_.aclGetTensorDescDimV2, desc, axis, &port.dims[axis]);
  if (const aclFormat format = api_.aclGetTensorDescFormat(desc); format != ACL_FORMAT_UNDEFINED)
    port.format = format;
  if (const aclDataType dtype = api_.aclGetTensorDescType(desc); dtype != ACL_DT_UNDEFINED)
    port.dtype = dtype;
  return port;
}

void* Dataset::data(std::size_t index) const {
  return api_.aclGetDataBufferAddr(slots_[index].buffer.get());
}

std::size_t Dataset::bytes(std::size_t index) const {
  return api_.aclGetDataBufferSizeV2(slots_[index].buffer.get());
}

}  // namespace shapewright::acl
