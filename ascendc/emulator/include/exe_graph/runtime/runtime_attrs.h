#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "shapewright/emulator/host/site.h"

namespace shapewright::emulator::host {

struct Node;

/// The type that a callback reads an attribute as.
struct Reading {
  enum Kind : uint8_t { kBool, kSigned, kUnsigned, kFloat, kChar, kAnything, kLists };
  Kind kind;
  size_t bytes;
  bool is_list = false;
};

}  // namespace shapewright::emulator::host

namespace gert {

class ContinuousVector {
 public:
  ContinuousVector() = default;
  ContinuousVector(const void* data, size_t size) : data_(data), size_(size) {}

  size_t GetSize() const { return size_; }
  size_t GetCapacity() const { return size_; }
  const void* GetData() const { return data_; }

 private:
  const void* data_ = nullptr;
  size_t size_ = 0;
};

template <typename T>
class TypedContinuousVector : public ContinuousVector {
 public:
  using Element = T;

  const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
};

class ContinuousVectorVector {
 public:
  ContinuousVectorVector() = default;
  ContinuousVectorVector(const ContinuousVector* rows, size_t size) : rows_(rows), size_(size) {}

  size_t GetSize() const { return size_; }
  const ContinuousVector* Get(size_t row) const { return row < size_ ? rows_ + row : nullptr; }

 private:
  const ContinuousVector* rows_ = nullptr;
  size_t size_ = 0;
};

/// Attributes go by their place in the definition. One past the last is null.
class RuntimeAttrs {
  using Site = shapewright::emulator::host::Site;
  using Reading = shapewright::emulator::host::Reading;

 public:
  explicit RuntimeAttrs(const shapewright::emulator::host::Node* node) : node_(node) {}

  size_t GetAttrNum() const;

  template <typename T>
  const T* GetAttrPointer(size_t index, Site site = Site::here()) const {
    return static_cast<const T*>(read(index, reading<std::remove_cv_t<T>>(), site));
  }
  const int64_t* GetInt(size_t index, Site site = Site::here()) const {
    return GetAttrPointer<int64_t>(index, site);
  }
  const float* GetFloat(size_t index, Site site = Site::here()) const {
    return GetAttrPointer<float>(index, site);
  }
  const bool* GetBool(size_t index, Site site = Site::here()) const {
    return GetAttrPointer<bool>(index, site);
  }
  const char* GetStr(size_t index, Site site = Site::here()) const {
    return GetAttrPointer<char>(index, site);
  }
  const TypedContinuousVector<int64_t>* GetListInt(size_t index, Site site = Site::here()) const {
    return GetAttrPointer<TypedContinuousVector<int64_t>>(index, site);
  }
  const TypedContinuousVector<float>* GetListFloat(size_t index, Site site = Site::here()) const {
    return GetAttrPointer<TypedContinuousVector<float>>(index, site);
  }
  const ContinuousVectorVector* GetListListInt(size_t index, Site site = Site::here()) const {
    return GetAttrPointer<ContinuousVectorVector>(index, site);
  }

 private:
  template <typename T>
  static constexpr Reading reading() {
    if constexpr (std::is_same_v<T, bool>) {
      return {Reading::kBool, 1};
    } else if constexpr (std::is_same_v<T, char>) {
      return {Reading::kChar, 1};
    } else if constexpr (std::is_enum_v<T>) {
      return reading<std::underlying_type_t<T>>();
    } else if constexpr (std::is_integral_v<T>) {
      return {std::is_signed_v<T> ? Reading::kSigned : Reading::kUnsigned, sizeof(T)};
    } else if constexpr (std::is_floating_point_v<T>) {
      return {Reading::kFloat, sizeof(T)};
    } else if constexpr (std::is_void_v<T>) {
      return {Reading::kAnything, 0};
    } else if constexpr (std::is_same_v<T, ContinuousVectorVector>) {
      return {Reading::kLists, 0, true};
    } else if constexpr (std::is_same_v<T, ContinuousVector>) {
      return {Reading::kAnything, 0, true};
    } else {
      static_assert(std::is_base_of_v<ContinuousVector, T>,
                    "shapewright: an attribute is a number, chars or a ContinuousVector");
      const Reading element = reading<typename T::Element>();
      return {element.kind, element.bytes, true};
    }
  }

  const void* read(size_t index, Reading as, Site site) const;

  const shapewright::emulator::host::Node* node_;
};

}  // namespace gert
