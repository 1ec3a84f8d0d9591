#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/atomic_file.h"
#include "graph/graph.h"
#include "io/onnx/destination.h"
#include "io/onnx/external_data.h"

namespace shapewright::onnx {

/// Where a tensor's bytes are.
struct Extent {
  std::string location;
  std::int64_t offset = 0;
  std::int64_t length = 0;
};

/// Keeps external weights valid for a model that is written to a new path. Runtimes follow neither
/// ".." nor links, so in another folder the weights in use are copied, to `<path>.data`.
class WeightFile {
 public:
  /// Throws UsageError if either file would replace one that must stay.
  WeightFile(const Module& source, const std::string& model_path);

  /// The tensor's new place; empty if it keeps the one it has.
  std::optional<Extent> place(const Extent& extent);
  /// Commits `model` and the weights, both or neither. Throws FileError.
  void commit_with(AtomicFile& model);

  /// Empty if nothing is copied.
  std::string path() const { return copies_.empty() ? "" : path_; }
  /// The files that the new model refers to but that were not there to be copied.
  const std::set<std::string>& absent() const { return absent_; }

 private:
  struct Copy {
    Extent from;
    std::int64_t to = 0;
  };

  void write(AtomicFile& file);

  std::string path_;
  Destination destination_;
  ExternalData source_;
  std::vector<Copy> copies_;
  std::int64_t size_ = 0;
  std::set<std::string> absent_;
};

}  // namespace shapewright::onnx
