// Data buffers, tensor descriptions and datasets.

#include "state.h"

namespace stand_in {
namespace {

template <class Objects, class Object>
void* create(Objects& objects, Object object) {
  void* handle = new_address();
  objects.emplace(handle, std::move(object));
  return handle;
}

template <class Objects>
void destroy(Objects& objects, const void* handle) {
  live(objects, handle);
  objects.erase(handle);
}

// A dataset's own descriptions are known by their addresses, and cannot be destroyed.
const TensorDesc& tensor_desc(const void* handle) {
  for (const auto& [key, dataset] : state().datasets) {
    for (const auto& [index, desc] : dataset.descs) {
      if (&desc == handle) return desc;
    }
  }
  return live(state().tensor_descs, handle);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): ACL's own names.
extern "C" {

void* aclCreateDataBuffer(void* data, std::size_t size) {
  return serve(__func__, [&] { return create(state().buffers, Buffer{data, size}); });
}

int aclDestroyDataBuffer(const void* buffer) {
  return serve(__func__, [&] { destroy(state().buffers, buffer); });
}

void* aclGetDataBufferAddr(const void* buffer) {
  return serve(__func__, [&] { return live(state().buffers, buffer).data; });
}

std::size_t aclGetDataBufferSizeV2(const void* buffer) {
  return serve(__func__, [&] { return live(state().buffers, buffer).size; });
}

void* aclCreateTensorDesc(int dtype, int rank, const std::int64_t* dims, int format) {
  return serve(__func__, [&] {
    return create(state().tensor_descs, TensorDesc{dtype, format, Dims(dims, dims + rank)});
  });
}

void aclDestroyTensorDesc(const void* desc) {
  serve(__func__, [&] { destroy(state().tensor_descs, desc); });
}

int aclGetTensorDescType(const void* desc) {
  return serve(__func__, [&] { return tensor_desc(desc).dtype; });
}

int aclGetTensorDescFormat(const void* desc) {
  return serve(__func__, [&] { return tensor_desc(desc).format; });
}

std::size_t aclGetTensorDescNumDims(const void* desc) {
  return serve(__func__, [&] { return tensor_desc(desc).dims.size(); });
}

int aclGetTensorDescDimV2(const void* desc, std::size_t axis, std::int64_t* size) {
  return serve(__func__, [&] {
    require(axis < tensor_desc(desc).dims.size(), kInvalidParam, "an axis must exist");
    *size = tensor_desc(desc).dims[axis];
  });
}

void* aclmdlCreateDataset() {
  return serve(__func__, [] { return create(state().datasets, Dataset()); });
}

int aclmdlDestroyDataset(const void* dataset) {
  return serve(__func__, [&] { destroy(state().datasets, dataset); });
}

int aclmdlAddDatasetBuffer(void* dataset, void* buffer) {
  return serve(__func__, [&] {
    live(state().buffers, buffer);
    live(state().datasets, dataset).buffers.push_back(buffer);
  });
}

int aclmdlSetDatasetTensorDesc(void* handle, void* desc, std::size_t index) {
  return serve(__func__, [&] {
    Dataset& dataset = live(state().datasets, handle);
    require(index < dataset.buffers.size(), kInvalidParam, "a buffer must come before its dims");
    dataset.descs[index] = tensor_desc(desc);
  });
}

void* aclmdlGetDatasetTensorDesc(const void* handle, std::size_t index) {
  return serve(__func__, [&]() -> void* {
    Dataset& dataset = live(state().datasets, handle);
    return dataset.descs.contains(index) ? &dataset.descs[index] : nullptr;
  });
}

void* aclmdlCreateDesc() {
  return serve(__func__, [] { return create(state().model_descs, 0U); });
}

int aclmdlDestroyDesc(void* desc) {
  return serve(__func__, [&] { destroy(state().model_descs, desc); });
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace stand_in
