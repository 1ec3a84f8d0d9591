#pragma once

#include <memory>
#include <string>

#include "shapewright/backend.h"

namespace shapewright {

struct OnnxRuntimeOptions {
  /// For one run; 0 leaves it to ONNX Runtime.
  int threads = 0;
  /// The path of libonnxruntime.so. By default `SHAPEWRIGHT_ONNXRUNTIME`, or the build's own.
  std::string library;
};

/// Whether this build has the backend.
bool has_onnxruntime();

/// Runs an ONNX file on the CPU, at any size. Throws BackendError.
std::shared_ptr<Backend> onnxruntime_backend(const std::string& model,
                                             const OnnxRuntimeOptions& options = {});

}  // namespace shapewright
