#pragma once

#include <string_view>
#include <utility>

#include "bindings.h"
#include "shapewright/tensor.h"

// NumPy's C API is used directly: the buffer protocol alone costs as much as a small numpy.add.

namespace shapewright::python {

/// Elements, and what keeps them alive. Destroy it with the GIL.
struct Array {
  TensorView view;
  nb::object owner;
};

void import_numpy();

/// A NumPy array or scalar, or an object with `__dlpack__`.
bool is_array(nb::handle value);
/// Copies only what cannot be read where it lies. Lists and numbers become `plain`, if it is given.
Array read_array(nb::handle value, std::string_view name, DType plain = DType::kUnknown);

/// The argument `out`, which is never a copy.
struct OutArray {
  explicit OutArray(nb::handle out);

  MutableTensorView view;
  nb::object owner;
};

/// Small NumPy arrays of one dtype and shape, dense and row-major, that may be walked as vectors.
struct Alike {
  DType dtype = DType::kUnknown;
  std::int64_t count = 0;
  const void* x = nullptr;
  const void* y = nullptr;
};

/// The dtype is unknown if they are not such arrays.
Alike read_alike(nb::handle x, nb::handle y, std::int64_t most);
/// A new array like one of those, with its elements' address.
std::pair<nb::object, void*> allocate_like(nb::handle x);

/// A new NumPy array with the dtype, the shape and the dense strides of `layout`, whose `data` is
/// set. The elements are not initialised.
nb::object allocate(MutableTensorView& layout);
nb::object to_numpy(const Tensor& tensor);
/// A writable array over elements that `owner` keeps alive.
nb::object view_as_numpy(const TensorView& view, nb::handle owner);

template <class T>
nb::capsule capsule_of(T kept) {
  return {new T(std::move(kept)), [](void* freed) noexcept { delete static_cast<T*>(freed); }};
}

bool is_ndarray(nb::handle value);
/// Whether it is a plain array with elements of its own, and only one reference to it exists.
bool is_sole_owner(nb::handle value);

/// From a name, or a dtype of NumPy or torch.
DType as_dtype(nb::handle value, std::string_view name);
nb::handle to_numpy(DType dtype);

}  // namespace shapewright::python
