#pragma once

#include <memory>
#include <span>

#include "arrays.h"
#include "shapewright/backend.h"

namespace shapewright::python {

/// From one of the library's own backends, or from the package's adapter around a callable.
std::shared_ptr<Backend> as_backend(nb::handle value);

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
