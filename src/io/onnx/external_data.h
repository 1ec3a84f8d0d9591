#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "base/descriptor.h"

namespace shapewright::onnx {

/// The weight files beside a model. A model is untrusted input, so nothing outside its folder is
/// ever opened, whether the way there is an absolute path, ".." or a symbolic link.
class ExternalData {
 public:
  /// With an empty path every file counts as absent.
  explicit ExternalData(std::string model_path);

  /// Whether `location` is there and long enough. If so, read() reads from it.
  bool select(std::string_view location, std::int64_t offset, std::int64_t length);
  bool read(std::int64_t offset, std::span<char> into) const;
  /// Of the file that was selected.
  std::int64_t size() const { return size_; }
  /// Gives `take` a part of a file chunk by chunk, for as long as it says true. Throws FileError.
  void stream(std::string_view location, std::int64_t offset, std::int64_t length,
              const std::function<bool(std::string_view chunk)>& take);

 private:
  Descriptor open(std::string_view location) const;

  std::string model_path_;
  std::set<std::string, std::less<>> absent_;
  // One file is open at a time, as some exporters write a file per tensor.
  std::string location_;
  Descriptor file_;
  std::int64_t size_ = 0;
};

}  // namespace shapewright::onnx
