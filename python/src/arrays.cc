#include "arrays.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include <fmt/core.h>
#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include "arguments.h"
#include "base/text.h"
#include "dlpack.h"

namespace shapewright::python {
namespace {

using enum DType;

// Up to this many bytes, NumPy's allocator is the quicker. Tensor's aligns to cache lines, and
// refuses what memory cannot hold.
constexpr double kSmallResult = 16 << 10;

// NumPy's dtypes by DType, made when first needed and never freed.
std::array<PyObject*, 256> descriptors{};

PyArrayObject* as_ndarray(nb::handle value) {
  return reinterpret_cast<PyArrayObject*>(value.ptr());
}

nb::object checked(PyObject* made) {
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

DType dtype_of(PyArray_Descr* descriptor, std::string_view name) {
  auto* object = reinterpret_cast<PyObject*>(descriptor);
  for (std::size_t k = 1; k <= static_cast<std::size_t>(kFloat8E8M0Fnu); ++k) {
    if (descriptors[k] == object) return static_cast<DType>(k);
  }
  const std::string text = as_text(nb::handle(object).attr("name"), name);
  const DType dtype = parse_dtype(text).value_or(kUnknown);
  if (bit_width(dtype) < 8)
    throw UsageError(fmt::format("{} has the dtype {}, which is not supported", name, text));
  to_numpy(dtype);
  return dtype;
}

// False if the elements cannot be used where they lie.
template <class View>
bool describe(PyArrayObject* array, std::string_view name, View& view) {
  view.dtype = dtype_of(PyArray_DESCR(array), name);
  if (!PyArray_ISALIGNED(array) || PyArray_ISBYTESWAPPED(array)) return false;
  const int rank = PyArray_NDIM(array);
  view.data = PyArray_DATA(array);
  view.shape.assign(PyArray_DIMS(array), PyArray_DIMS(array) + rank);
  view.strides.clear();
  if (PyArray_IS_C_CONTIGUOUS(array)) return true;
  const npy_intp size = PyArray_ITEMSIZE(array);
  view.strides.resize(view.shape.size());
  for (int k = 0; k < rank; ++k) {
    const npy_intp stride = PyArray_STRIDE(array, k);
    if (stride % size != 0 && PyArray_DIM(array, k) > 1) return false;
    view.strides[static_cast<std::size_t>(k)] = stride / size;
  }
  return true;
}

// NumPy allocates the elements if `data` is null.
nb::object make_ndarray(DType dtype, const Sizes& shape, const Sizes& strides, const void* data) {
  std::array<npy_intp, NPY_MAXDIMS> dims;
  std::array<npy_intp, NPY_MAXDIMS> steps;
  if (shape.size() > dims.size())
    throw UsageError(fmt::format("NumPy has no arrays of rank {}", shape.size()));
  for (std::size_t k = 0; k < shape.size(); ++k) dims[k] = shape[k];
  for (std::size_t k = 0; k < strides.size(); ++k) steps[k] = strides[k] * (bit_width(dtype) / 8);
  auto* descriptor = reinterpret_cast<PyArray_Descr*>(to_numpy(dtype).inc_ref().ptr());
  PyObject* array =
      PyArray_NewFromDescr(&PyArray_Type, descriptor, static_cast<int>(shape.size()), dims.data(),
                           strides.empty() ? nullptr : steps.data(), const_cast<void*>(data),
                           data == nullptr ? 0 : NPY_ARRAY_WRITEABLE, nullptr);
  if (array != nullptr || PyErr_ExceptionMatches(PyExc_ValueError) == 0) return checked(array);
  PyErr_Clear();
  throw SizeOverflowError("the shape is too large for NumPy");
}

nb::object adopt(const Tensor& tensor, const Sizes& strides) {
  return view_as_numpy({tensor.data(), tensor.dtype(), tensor.shape(), strides},
                       capsule_of(tensor));
}

bool is_aligned(const TensorView& view) {
  const auto size = static_cast<std::uintptr_t>(bit_width(view.dtype) / 8);
  const bool is_complex = view.dtype == kComplex64 || view.dtype == kComplex128;
  return (reinterpret_cast<std::uintptr_t>(view.data) & ((is_complex ? size / 2 : size) - 1)) == 0;
}

Array read_ndarray(nb::handle value, std::string_view name) {
  if (!PyArray_CheckExact(value.ptr()) && nb::hasattr(value, "filled"))
    throw UsageError(fmt::format("{} is a masked array; call filled() first", name));
  Array array{.owner = nb::borrow(value)};
  if (describe(as_ndarray(value), name, array.view)) return array;
  MutableTensorView copy{nullptr, array.view.dtype};
  copy.shape.assign(PyArray_DIMS(as_ndarray(value)),
                    PyArray_DIMS(as_ndarray(value)) + PyArray_NDIM(as_ndarray(value)));
  array.owner = allocate(copy);
  if (PyArray_CopyInto(as_ndarray(array.owner), as_ndarray(value)) != 0) throw nb::python_error();
  array.view = copy;
  return array;
}

}  // namespace

void import_numpy() {
  if (_import_array() < 0) throw nb::python_error();
}

bool is_array(nb::handle value) {
  if (PyArray_Check(value.ptr())) return true;
  if (PyFloat_Check(value.ptr()) || PyLong_Check(value.ptr())) return false;
  return PyArray_IsScalar(value.ptr(), Generic) || has_dlpack(value);
}

Array read_array(nb::handle value, std::string_view name, DType plain) {
  if (PyArray_Check(value.ptr())) return read_ndarray(value, name);
  if (PyArray_IsScalar(value.ptr(), Number))
    return read_ndarray(checked(PyArray_FromScalar(value.ptr(), nullptr)), name);
  if (has_dlpack(value)) {
    Array array = from_dlpack(value, name, false);
    const TensorView& view = array.view;
    if (is_aligned(view)) return array;
    return read_ndarray(make_ndarray(view.dtype, view.shape, view.strides, view.data), name);
  }
  const nb::object convert = nb::module_::import_("shapewright._arrays").attr("to_array");
  const nb::object dtype = plain == kUnknown ? nb::none() : nb::borrow(to_numpy(plain));
  return read_ndarray(convert(value, to_str(name), dtype), name);
}

OutArray::OutArray(nb::handle out) {
  bool is_usable = false;
  if (PyArray_Check(out.ptr())) {
    if (!PyArray_ISWRITEABLE(as_ndarray(out))) throw UsageError("out is read-only");
    is_usable = describe(as_ndarray(out), "out", view);
  } else if (has_dlpack(out)) {
    Array array = from_dlpack(out, "out", true);
    is_usable = is_aligned(array.view);
    view = {const_cast<void*>(array.view.data), array.view.dtype, std::move(array.view.shape),
            std::move(array.view.strides)};
    owner = std::move(array.owner);
  } else {
    refuse(out, "out", "an array");
  }
  if (!is_usable) throw UsageError("out must be aligned, and in this machine's byte order");
}

Alike read_alike(nb::handle x, nb::handle y, std::int64_t most) {
  if (!PyArray_CheckExact(x.ptr()) || !PyArray_CheckExact(y.ptr())) return {};
  PyArrayObject* first = as_ndarray(x);
  PyArrayObject* second = as_ndarray(y);
  const std::span shape(PyArray_DIMS(first), static_cast<std::size_t>(PyArray_NDIM(first)));
  if (PyArray_DESCR(first) != PyArray_DESCR(second) || !PyArray_ISCARRAY_RO(first) ||
      !PyArray_ISCARRAY_RO(second) || PyArray_NDIM(first) != PyArray_NDIM(second) ||
      !std::equal(shape.begin(), shape.end(), PyArray_DIMS(second))) {
    return {};
  }
  std::int64_t count = 1;
  for (const npy_intp dim : shape) count *= dim;
  if (count == 0 || count > most) return {};
  return {dtype_of(PyArray_DESCR(first), "x"), count, PyArray_DATA(first), PyArray_DATA(second)};
}

std::pair<nb::object, void*> allocate_like(nb::handle x) {
  nb::object array = checked(PyArray_NewLikeArray(as_ndarray(x), NPY_CORDER, nullptr, 0));
  void* data = PyArray_DATA(as_ndarray(array));
  return {std::move(array), data};
}

nb::object allocate(MutableTensorView& layout) {
  double bytes = bit_width(layout.dtype) / 8.0;
  for (const std::int64_t dim : layout.shape) bytes *= static_cast<double>(dim);
  nb::object array = bytes <= kSmallResult
                         ? make_ndarray(layout.dtype, layout.shape, layout.strides, nullptr)
                         : adopt(Tensor(layout.dtype, layout.shape), layout.strides);
  layout.data = PyArray_DATA(as_ndarray(array));
  return array;
}

nb::object to_numpy(const Tensor& tensor) { return adopt(tensor, {}); }

nb::object view_as_numpy(const TensorView& view, nb::handle owner) {
  nb::object array = make_ndarray(view.dtype, view.shape, view.strides, view.data);
  if (PyArray_SetBaseObject(as_ndarray(array), owner.inc_ref().ptr()) != 0)
    throw nb::python_error();
  return array;
}

bool is_ndarray(nb::handle value) { return PyArray_Check(value.ptr()); }

bool is_sole_owner(nb::handle value) {
  return PyArray_CheckExact(value.ptr()) && Py_REFCNT(value.ptr()) == 1 &&
         PyArray_ISCARRAY(as_ndarray(value)) &&
         PyArray_CHKFLAGS(as_ndarray(value), NPY_ARRAY_OWNDATA);
}

DType as_dtype(nb::handle value, std::string_view name) {
  const nb::object find = nb::module_::import_("shapewright._arrays").attr("dtype_name");
  const std::string text = as_text(find(value, to_str(name)), name);
  const DType dtype = parse_dtype(text).value_or(kUnknown);
  if (dtype != kUnknown) return dtype;
  throw UsageError(fmt::format("{} takes a dtype such as float32, not {}", name, quote(text)));
}

nb::handle to_numpy(DType dtype) {
  PyObject*& descriptor = descriptors[static_cast<std::size_t>(dtype)];
  if (descriptor == nullptr) {
    // Importing it teaches NumPy the names.
    if (dtype >= kBfloat16) nb::module_::import_("ml_dtypes");
    descriptor =
        nb::module_::import_("numpy").attr("dtype")(to_str(to_string(dtype))).release().ptr();
  }
  return descriptor;
}

}  // namespace shapewright::python
