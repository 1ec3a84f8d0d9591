#pragma once

#include <string>
#include <vector>

#include "io/onnx/draft.h"

namespace shapewright::onnx {

struct Written {
  /// The model, then its weights if they were copied.
  std::vector<std::string> files;
  /// Weight files that the model refers to and that could not be read.
  std::vector<std::string> absent;
};

/// Writes a draft that has no functions left, streaming the weights from where they are. Throws
/// FileError, and UsageError if that would replace the source or one of its weight files.
Written write_draft(const Draft& draft, const std::string& path);

}  // namespace shapewright::onnx
