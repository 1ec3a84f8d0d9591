#pragma once

#include "exe_graph/runtime/shape.h"

namespace shapewright::emulator::host {
struct Node;
}  // namespace shapewright::emulator::host

namespace gert {

class StorageFormat {
 public:
  explicit StorageFormat(ge::Format format = ge::FORMAT_ND) : format_(format) {}

  ge::Format GetOriginFormat() const { return format_; }
  ge::Format GetStorageFormat() const { return format_; }

 private:
  ge::Format format_;
};

class CompileTimeTensorDesc {
 public:
  ge::DataType GetDataType() const { return dtype_; }
  const StorageFormat& GetFormat() const { return format_; }
  ge::Format GetOriginFormat() const { return format_.GetOriginFormat(); }
  ge::Format GetStorageFormat() const { return format_.GetStorageFormat(); }

 private:
  friend struct shapewright::emulator::host::Node;

  ge::DataType dtype_ = ge::DT_UNDEFINED;
  StorageFormat format_;
};

class Tensor : public CompileTimeTensorDesc {
  using Site = shapewright::emulator::host::Site;

 public:
  const StorageShape& GetShape() const { return shape_; }
  const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
  const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
  int64_t GetShapeSize(Site site = Site::here()) const {
    return GetStorageShape().GetShapeSize(site);
  }
  /// In bytes.
  size_t GetSize() const { return bytes_; }

  /// Null if the values are not known.
  const void* GetAddr(Site site = Site::here()) const;
  template <typename T>
  const T* GetData(Site site = Site::here()) const {
    return static_cast<const T*>(GetAddr(site));
  }

 private:
  friend struct shapewright::emulator::host::Node;

  const char* name_ = "";
  StorageShape shape_;
  const void* data_ = nullptr;
  size_t bytes_ = 0;
  bool is_value_dependent_ = false;
};

using TensorRange = Range<Tensor>;

}  // namespace gert
