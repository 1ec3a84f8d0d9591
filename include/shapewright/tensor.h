#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "shapewright/dtype.h"
#include "shapewright/error.h"

namespace shapewright {

/// More memory is needed than the machine has to give.
class OutOfMemoryError : public Error {
 public:
  using Error::Error;
};

/// A concrete shape, or strides.
using Sizes = std::vector<std::int64_t>;

/// A number that loses nothing, whatever the dtype it is meant for.
using Scalar = std::variant<std::int64_t, double>;

/// Elements that someone else owns, for reading. `data` is aligned to one element.
struct TensorView {
  const void* data = nullptr;
  DType dtype = DType::kFloat32;
  Sizes shape;
  /// In elements, of any sign. Empty means dense and row-major.
  Sizes strides;
};

/// The same, for writing.
struct MutableTensorView {
  void* data = nullptr;
  DType dtype = DType::kFloat32;
  Sizes shape;
  Sizes strides;

  // NOLINTNEXTLINE(google-explicit-constructor): what can be written can be read.
  operator TensorView() const { return {data, dtype, shape, strides}; }
};

/// Dense, row-major elements. Copies share them.
class Tensor {
 public:
  /// The elements are not initialised. Throws OutOfMemoryError rather than letting the system end
  /// the process later, and UsageError for a negative dim or a dtype that is not whole bytes.
  Tensor(DType dtype, Sizes shape);

  DType dtype() const { return dtype_; }
  const Sizes& shape() const { return shape_; }
  /// The number of elements.
  std::int64_t size() const { return size_; }
  template <class T = void>
  T* data() const {
    return static_cast<T*>(data_.get());
  }

  // NOLINTBEGIN(google-explicit-constructor): a tensor goes wherever a view does.
  operator TensorView() const { return {data(), dtype_, shape_}; }
  operator MutableTensorView() { return {data(), dtype_, shape_}; }
  // NOLINTEND(google-explicit-constructor)

 private:
  DType dtype_;
  Sizes shape_;
  std::int64_t size_ = 0;
  std::shared_ptr<void> data_;
};

/// The array in a NumPy `.npy` file, mapped rather than read where its bytes can be used as they
/// are. Two-byte opaque elements, which is how NumPy saves bfloat16, are taken to be that.
class NpyFile {
 public:
  /// Throws FileError.
  explicit NpyFile(const std::string& path);

  /// Valid while this object or a copy lives.
  const TensorView& view() const { return view_; }

 private:
  std::shared_ptr<const void> owner_;
  TensorView view_;
};

}  // namespace shapewright
