#include "dlpack.h"

#include <nanobind/ndarray.h>

#include <array>
#include <cstdint>

#include <fmt/core.h>

#include "arguments.h"

namespace shapewright::python {
namespace {

using nb::dlpack::dltensor;

// The parts of DLPack's ABI, major version 1, that nanobind does not declare.
struct Version {
  std::uint32_t major;
  std::uint32_t minor;
};

struct ManagedTensor {
  Version version;
  void* context;
  void (*deleter)(ManagedTensor*);
  std::uint64_t flags;
  dltensor tensor;
};

struct ExchangeApi {
  Version version;
  const void* older;
  const void* allocator;
  int (*from_object)(void* object, ManagedTensor** out);
};

constexpr std::uint64_t kReadOnlyOrCopied = 3;

struct TypeCode {
  std::uint8_t code;
  std::uint8_t bits;
  DType dtype;
};

using enum DType;
constexpr auto kTypeCodes = std::to_array<TypeCode>({
    {2, 32, kFloat32},
    {2, 16, kFloat16},
    {2, 64, kFloat64},
    {4, 16, kBfloat16},
    {0, 32, kInt32},
    {0, 64, kInt64},
    {0, 8, kInt8},
    {0, 16, kInt16},
    {1, 8, kUint8},
    {1, 16, kUint16},
    {1, 32, kUint32},
    {1, 64, kUint64},
    {5, 64, kComplex64},
    {5, 128, kComplex128},
    {6, 8, kBool},
    {10, 8, kFloat8E4M3Fn},
    {11, 8, kFloat8E4M3Fnuz},
    {12, 8, kFloat8E5M2},
    {13, 8, kFloat8E5M2Fnuz},
    {14, 8, kFloat8E8M0Fnu},
});

// Interned once, since looking a name up by its text takes longer than all the rest.
struct Names {
  PyObject* dlpack = PyUnicode_InternFromString("__dlpack__");
  PyObject* exchange = PyUnicode_InternFromString("__dlpack_c_exchange_api__");
  PyObject* is_neg = PyUnicode_InternFromString("is_neg");
  PyObject* is_conj = PyUnicode_InternFromString("is_conj");
  PyObject* is_inference = PyUnicode_InternFromString("is_inference");
  PyObject* requires_grad = PyUnicode_InternFromString("requires_grad");
};

const Names& names() {
  static const Names kNames;
  return kNames;
}

nb::object type_attribute(nb::handle value, PyObject* name) {
  return nb::getattr(value.type(), name, nb::handle());
}

bool says_yes(nb::handle value, PyObject* method) {
  const nb::object function = type_attribute(value, method);
  return function.is_valid() && function(value).ptr() == Py_True;
}

TensorView view_of(const dltensor& tensor, std::string_view name) {
  // The CPU's memory, and that pinned for CUDA and ROCm.
  if (const int device = tensor.device.device_type; device != 1 && device != 3 && device != 11)
    throw UsageError(fmt::format("{} is on a device; move it to the CPU", name));
  for (const TypeCode& type : kTypeCodes) {
    if (type.code != tensor.dtype.code || type.bits != tensor.dtype.bits || tensor.dtype.lanes != 1)
      continue;
    TensorView view{static_cast<const char*>(tensor.data) + tensor.byte_offset, type.dtype,
                    Sizes(tensor.shape, tensor.shape + tensor.ndim)};
    std::int64_t dense = 1;
    for (int k = tensor.strides == nullptr ? 0 : tensor.ndim; k-- > 0;) {
      if (tensor.strides[k] == dense && !__builtin_mul_overflow(dense, tensor.shape[k], &dense))
        continue;
      view.strides.assign(tensor.strides, tensor.strides + tensor.ndim);
      break;
    }
    return view;
  }
  throw UsageError(fmt::format("{} has a dtype that is not supported", name));
}

// The table of C functions that spares torch's `__dlpack__`, which takes microseconds.
const ExchangeApi* exchange_api(nb::handle value) {
  constexpr const char* kName = "dlpack_exchange_api";
  const nb::object capsule = type_attribute(value, names().exchange);
  if (!capsule.is_valid() || PyCapsule_IsValid(capsule.ptr(), kName) == 0) return nullptr;
  const auto* api = static_cast<const ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), kName));
  return api->version.major == 1 ? api : nullptr;
}

constexpr const char* kVersioned = "dltensor_versioned";

// A capsule that is not renamed frees its tensor when it dies.
nb::object export_capsule(nb::handle value) {
  if (const ExchangeApi* api = exchange_api(value)) {
    ManagedTensor* managed = nullptr;
    if (api->from_object(value.ptr(), &managed) != 0) throw nb::python_error();
    return nb::capsule(managed, kVersioned, [](void* pointer) noexcept {
      auto* freed = static_cast<ManagedTensor*>(pointer);
      if (freed->deleter != nullptr) freed->deleter(freed);
    });
  }
  try {
    return value.attr(names().dlpack)(nb::arg("max_version") = nb::make_tuple(1, 0));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return value.attr(names().dlpack)();
}

}  // namespace

bool has_dlpack(nb::handle value) { return type_attribute(value, names().dlpack).is_valid(); }

Array from_dlpack(nb::handle value, std::string_view name, bool is_written) {
  Array array;
  try {
    array.owner = export_capsule(value);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    const std::string why = nb::str(error.value()).c_str();
    throw UsageError(fmt::format("{} cannot be shared: {}", name, why.substr(0, why.find('\n'))));
  }
  PyObject* capsule = array.owner.ptr();
  if (PyCapsule_IsValid(capsule, kVersioned) != 0) {
    const auto* managed = static_cast<ManagedTensor*>(PyCapsule_GetPointer(capsule, kVersioned));
    if (managed->version.major != 1) throw UsageError(fmt::format("{} is not DLPack 1", name));
    if (is_written && (managed->flags & kReadOnlyOrCopied) != 0)
      throw UsageError(fmt::format("{} is read-only", name));
    array.view = view_of(managed->tensor, name);
  } else if (PyCapsule_IsValid(capsule, "dltensor") != 0) {
    array.view = view_of(*static_cast<dltensor*>(PyCapsule_GetPointer(capsule, "dltensor")), name);
  } else {
    refuse(value, name, "an array");
  }
  // torch negates and conjugates lazily, with flags that DLPack drops.
  const bool is_complex = array.view.dtype == kComplex64 || array.view.dtype == kComplex128;
  if (says_yes(value, names().is_neg) || (is_complex && says_yes(value, names().is_conj)))
    throw UsageError(fmt::format("{} is a lazy view; call resolve_neg() or resolve_conj()", name));
  if (is_written && nb::getattr(value, names().requires_grad, nb::none()).ptr() == Py_True)
    throw UsageError(fmt::format("{} requires a gradient, which would not be recorded", name));
  // So that torch refuses a backward pass that needed the old values.
  if (is_written && type_attribute(value, names().is_neg).is_valid()) {
    const nb::dict modules = nb::borrow<nb::dict>(PyImport_GetModuleDict());
    if (modules.contains("torch.autograd.graph") && !says_yes(value, names().is_inference))
      modules["torch.autograd.graph"].attr("increment_version")(value);
  }
  return array;
}

}  // namespace shapewright::python
