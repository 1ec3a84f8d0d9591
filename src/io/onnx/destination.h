#pragma once

#include <filesystem>
#include <string>

#include "graph/graph.h"

namespace shapewright::onnx {

/// Where a model is about to be written, as that bears on its external weights. They are named
/// relative to the model, so in another folder the same name is another file.
class Destination {
 public:
  Destination(const Module& source, std::string path);

  /// Whether the weights have to come along. If that cannot be told, as for a pipe, they stay.
  bool is_elsewhere() const { return is_elsewhere_; }
  /// Whether the source's own weight files are the ones that the new model will find.
  bool is_beside_source() const { return is_beside_source_; }
  /// What a location means to the source, and to the new model.
  std::filesystem::path before(const std::string& location) const;
  std::filesystem::path after(const std::string& location) const;

  /// Throws UsageError if the path is a link to another folder, so that a location has two
  /// meanings.
  void check_link() const;
  /// Throws UsageError if a location that is not copied would bind the new model to another file.
  void check_left_behind(const std::string& location) const;
  /// Throws UsageError, with the way forward.
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  std::string source_;
  std::string path_;
  bool is_source_;
  bool is_beside_source_;
  bool is_elsewhere_;
  bool has_no_origin_;  // a file is written for a model from a pipe or from memory
};

}  // namespace shapewright::onnx
