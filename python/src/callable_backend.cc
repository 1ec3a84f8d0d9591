#include "callable_backend.h"

#include <utility>

#include <fmt/core.h>

#include "arguments.h"
#include "base/text.h"
#include "gil.h"
#include "shapewright/copy.h"

namespace shapewright::python {
namespace {

thread_local std::span<const Array> lent;

// The callable may keep it, so it owns what it shows.
nb::object input_array(const Call& call, std::size_t input) {
  const TensorView& view = call.inputs()[input];
  if (PooledBuffer buffer = call.keep_input(input); buffer.data() != nullptr)
    return view_as_numpy(view, capsule_of(std::move(buffer)));
  for (const Array& array : lent) {
    if (array.view.data == view.data && array.view.dtype == view.dtype &&
        array.view.shape == view.shape && array.view.strides.empty()) {
      return is_ndarray(array.owner) ? array.owner : view_as_numpy(view, array.owner);
    }
  }
  return to_numpy(crop(view, view.shape));
}

class CallableBackend final : public Backend {
 public:
  explicit CallableBackend(nb::handle adapter) : adapter_(share(adapter)) {}

  void prepare(const Plan& /*plan*/, std::size_t gear) override {
    const WithGil held;
    try {
      call_back(adapter_->attr("prepare"), nb::make_tuple(gear));
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_Exception)) throw;
      // Several threads may be told, and Python's exception can be raised only once.
      throw BackendError(
          fmt::format("preparing gear {} failed: {}", gear, nb::repr(error.value()).c_str()));
    }
  }

  void run(const Call& call) override {
    const WithGil held;
    const nb::object outputs = call_back(adapter_->attr("run"), nb::make_tuple(inputs_of(call)));
    for (std::size_t o = 0; o < call.plan().outputs().size(); ++o) {
      const nb::handle value = PyList_GetItem(outputs.ptr(), static_cast<Py_ssize_t>(o));
      // Nothing else can reach it, so nothing can overwrite it.
      const auto owner = is_sole_owner(value) ? share(value) : nullptr;
      const Array array = read_output(value, call.plan().outputs()[o].name);
      without_gil([&] { call.set_output(o, array.view, Format::kNd, owner); });
    }
  }

 private:
  static nb::dict inputs_of(const Call& call) {
    nb::dict inputs;
    for (std::size_t i = 0; i < call.inputs().size(); ++i)
      inputs[to_str(call.plan().inputs()[i].name)] = input_array(call, i);
    return inputs;
  }

  static Array read_output(nb::handle value, const std::string& name) {
    try {
      if (!is_array(value)) refuse(value, "output " + quote(name), "an array");
      return read_array(value, "output " + quote(name));
    } catch (const UsageError& error) {
      throw BackendError(std::string("the backend's ") + error.what());
    }
  }

  std::shared_ptr<const nb::object> adapter_;
};

std::shared_ptr<Backend> as_backend(nb::handle value) {
  if (value.is_none()) return nullptr;
  if (nb::isinstance<NativeBackend>(value)) return nb::cast<const NativeBackend&>(value).backend;
  return std::make_shared<CallableBackend>(value);
}

}  // namespace

std::vector<std::shared_ptr<Backend>> as_backends(const nb::tuple& values) {
  std::vector<std::shared_ptr<Backend>> backends;
  for (const nb::handle value : values) {
    std::size_t first = 0;
    while (values[first].ptr() != value.ptr()) ++first;
    backends.push_back(first < backends.size() ? backends[first] : as_backend(value));
  }
  return backends;
}

LentInputs::LentInputs(std::span<const Array> arrays) : outer_(std::exchange(lent, arrays)) {}

LentInputs::~LentInputs() { lent = outer_; }

}  // namespace shapewright::python
