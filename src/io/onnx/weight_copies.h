#pragma once

#include <string>
#include <vector>

#include "base/atomic_file.h"
#include "graph/graph.h"
#include "io/onnx/destination.h"
#include "io/onnx/external_data.h"

namespace shapewright::onnx {

/// Takes whole weight files along, under their own names, for a copy of a model that keeps its
/// references. No file is ever replaced: one that lies there already must be the same.
class WeightCopies {
 public:
  /// Throws UsageError if the new model would not have the source's weights.
  WeightCopies(const Module& source, const std::string& model_path);

  /// Commits `model` and the weights, all or none. Throws FileError.
  void commit_with(AtomicFile& model);
  /// The files that the new model refers to, and that are not known to be beside it.
  const std::vector<std::string>& absent() const { return absent_; }

 private:
  void place(const std::string& location);
  bool is_there_already(const std::string& location);

  Destination destination_;
  ExternalData source_;
  std::vector<std::string> copies_;
  std::vector<std::string> absent_;
};

}  // namespace shapewright::onnx
