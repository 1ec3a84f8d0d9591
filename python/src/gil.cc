#include "gil.h"

#include <unistd.h>

#include "arguments.h"

namespace shapewright::python {
namespace {

// An interpreter that is exiting ends a daemon thread that asks for the GIL by unwinding its
// stack, which would abort the process at the first destructor.
template <class Take>
void take_gil_or_wait_for_exit(const Take& take) {
  try {
    take();
  } catch (...) {
    while (true) pause();
  }
}

}  // namespace

void WithoutGil::restore() {
  take_gil_or_wait_for_exit([this] { PyEval_RestoreThread(state_); });
}

WithGil::WithGil() {
  take_gil_or_wait_for_exit([this] { state_ = PyGILState_Ensure(); });
}

bool is_exiting() {
#if PY_VERSION_HEX >= 0x030D0000
  return Py_IsFinalizing() != 0;
#else
  return _Py_IsFinalizing() != 0;
#endif
}

nb::object call_back(nb::handle function, const nb::tuple& arguments) {
  PyObject* result = nullptr;
  take_gil_or_wait_for_exit([&] { result = PyObject_CallObject(function.ptr(), arguments.ptr()); });
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

std::shared_ptr<const nb::object> share(nb::handle object) {
  return {new nb::object(nb::borrow(object)), [](const nb::object* kept) {
            const WithGil held;
            delete kept;
          }};
}

void hear_signals() {
  const WithGil held;
  int failed = 0;
  take_gil_or_wait_for_exit([&] { failed = PyErr_CheckSignals(); });
  if (failed != 0) throw nb::python_error();
}

Watch::Watch(nb::handle progress, bool uses_files) {
  if (progress.ptr() == Py_False || (progress.is_none() && !uses_files)) return;
  is_bar_ = progress.is_none() || progress.ptr() == Py_True;
  if (is_bar_) {
    listener_ = nb::module_::import_("shapewright._progress").attr("Bar")(!progress.is_none());
  } else if (PyCallable_Check(progress.ptr()) != 0) {
    listener_ = nb::borrow(progress);
  } else {
    refuse(progress, "progress", "True, False or a function");
  }
}

Watch::~Watch() {
  if (!is_bar_) return;
  const nb::object closed = nb::steal(PyObject_CallMethod(listener_.ptr(), "close", nullptr));
  if (!closed.is_valid()) PyErr_WriteUnraisable(listener_.ptr());
}

void Watch::report(const Progress& progress) {
  check_interrupt();
  if (!listener_.is_valid()) return;
  if (std::chrono::steady_clock::now() < next_ && progress.done != progress.total) return;
  const WithGil held;
  call_back(listener_, nb::make_tuple(to_str(progress.stage), progress.done, progress.total));
  next_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(kInterruptInterval);
}

}  // namespace shapewright::python
