#pragma once

#include <memory>
#include <span>
#include <vector>

#include "arrays.h"
#include "shapewright/backend.h"

namespace shapewright::python {

/// Each is None, one of the library's own backends, or the package's adapter around a callable. One
/// that is there twice gives one backend.
std::vector<std::shared_ptr<Backend>> as_backends(const nb::tuple& values);

/// While it lives, a callable backend on this thread gets views of these arrays rather than copies.
class LentInputs {
 public:
  explicit LentInputs(std::span<const Array> arrays);
  LentInputs(const LentInputs&) = delete;
  LentInputs& operator=(const LentInputs&) = delete;
  ~LentInputs();

 private:
  std::span<const Array> outer_;
};

/// What Python holds of one of the library's own backends.
struct NativeBackend {
  std::shared_ptr<Backend> backend;
};

}  // namespace shapewright::python
