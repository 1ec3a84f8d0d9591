#pragma once

#include <chrono>
#include <memory>

#include "base/interrupt.h"
#include "bindings.h"
#include "shapewright/progress.h"

// Long work runs without the GIL, and takes it back now and then to hear Ctrl-C.

namespace shapewright::python {

class WithoutGil {
 public:
  explicit WithoutGil(bool is_worth_it = true)
      : state_(is_worth_it ? PyEval_SaveThread() : nullptr) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    if (state_ != nullptr) restore();
  }

 private:
  void restore();

  PyThreadState* state_;
};

/// Whether or not this thread has it already.
class WithGil {
 public:
  WithGil();
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_ = PyGILState_UNLOCKED;
};

/// Whether the interpreter is shutting down.
bool is_exiting();

/// Every call of the user's Python goes through here, as it may never return: see gil.cc.
nb::object call_back(nb::handle function, const nb::tuple& arguments);

/// Keeps an object alive for C++ code that may let go of it without the GIL.
std::shared_ptr<const nb::object> share(nb::handle object);

/// Runs Python's signal handlers, and throws what they raise.
void hear_signals();

/// All long work goes through here, which is what lets Ctrl-C stop it.
template <class Work>
auto without_gil(const Work& work, bool is_worth_it = true) {
  const InterruptListener listener([] { hear_signals(); });
  const WithoutGil released(is_worth_it);
  return work();
}

/// Shows progress during one call. Make and destroy it with the GIL.
class Watch {
 public:
  Watch() = default;
  /// `progress` is True for a bar, False for none, or a function. None is a bar on a terminal if
  /// the work `uses_files`.
  Watch(nb::handle progress, bool uses_files);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  /// It throws what a handler or the function raises.
  OnProgress hook() {
    return [this](const Progress& progress) { report(progress); };
  }

 private:
  void report(const Progress& progress);

  nb::object listener_;
  bool is_bar_ = false;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace shapewright::python
