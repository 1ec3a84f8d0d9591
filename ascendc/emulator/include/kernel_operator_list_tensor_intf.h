#pragma once

// How a kernel reads a dynamic input or output. The list is 64-bit words: the byte offset of the
// pointers; for each tensor its rank (low half) and index (high half), then its dims; and then a
// pointer for each tensor.

#include <cstdint>

namespace AscendC {

template <typename T>
class GlobalTensor;

template <typename T>
class TensorDesc {
 public:
  /// Where GetDesc is to put the dims.
  void SetShapeAddr(uint64_t* dims) { dims_ = dims; }
  uint64_t GetDim() const { return rank_; }
  uint64_t GetIndex() const { return index_; }
  uint64_t GetShape(uint32_t axis) const { return dims_[axis]; }
  T* GetDataPtr() const { return data_; }
  GlobalTensor<T> GetDataObj() const {
    uint64_t elements = 1;
    for (uint32_t axis = 0; axis < rank_; ++axis) elements *= dims_[axis];
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data_, elements);
    return tensor;
  }

 private:
  friend class ListTensorDesc;

  uint64_t* dims_ = nullptr;
  uint32_t rank_ = 0;
  uint32_t index_ = 0;
  T* data_ = nullptr;
};

class ListTensorDesc {
 public:
  ListTensorDesc() = default;
  ListTensorDesc(void* list, uint32_t = 0xFFFFFFFF, uint32_t = 0xFFFFFFFF) { Init(list); }

  void Init(void* list, uint32_t = 0xFFFFFFFF, uint32_t = 0xFFFFFFFF) {
    words_ = static_cast<const uint64_t*>(list);
    const uint64_t header_words = words_[0] / sizeof(uint64_t);
    pointers_ = words_ + header_words;
    size_ = 0;
    for (const uint64_t* entry = words_ + 1; entry < pointers_; entry = next(entry)) ++size_;
  }

  uint32_t GetSize() const { return size_; }

  /// Null past the end, so that the first access is reported.
  template <typename T>
  T* GetDataPtr(uint32_t index) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the list holds addresses as numbers.
    return index < size_ ? reinterpret_cast<T*>(pointers_[index]) : nullptr;
  }

  template <typename T>
  void GetDesc(TensorDesc<T>& desc, uint32_t index) const {
    desc.index_ = index;
    desc.data_ = GetDataPtr<T>(index);
    desc.rank_ = 0;
    if (index >= size_) return;
    const uint64_t* entry = words_ + 1;
    for (uint32_t i = 0; i < index; ++i) entry = next(entry);
    desc.rank_ = static_cast<uint32_t>(*entry);
    for (uint32_t axis = 0; axis < desc.rank_; ++axis) desc.dims_[axis] = entry[1 + axis];
  }

 private:
  static const uint64_t* next(const uint64_t* entry) {
    return entry + 1 + static_cast<uint32_t>(*entry);
  }

  const uint64_t* words_ = nullptr;
  const uint64_t* pointers_ = nullptr;
  uint32_t size_ = 0;
};

}  // namespace AscendC
