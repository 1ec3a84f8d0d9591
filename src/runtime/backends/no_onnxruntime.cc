#include "shapewright/onnxruntime.h"

namespace shapewright {

bool has_onnxruntime() { return false; }

std::shared_ptr<Backend> onnxruntime_backend(const std::string& /*model*/,
                                             const OnnxRuntimeOptions& /*options*/) {
  throw BackendError(
      "this build has no ONNX Runtime; install it as docs/building.md says, and build again");
}

}  // namespace shapewright
