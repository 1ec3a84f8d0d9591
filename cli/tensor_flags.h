#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/mapped_file.h"
#include "shapewright/tensor.h"

// Flags that describe tensors. Each throws UsageError.

namespace shapewright::cli {

/// "1,3,8,8", "[1, 3, 8, 8]" or "1x3x8x8"; "[]" is a scalar.
Sizes parse_shape(std::string_view flag, std::string_view typed);
/// NumPy's names, and CANN's such as FP16.
DType parse_dtype_flag(std::string_view flag, std::string_view typed);

/// What a device gave: a file of raw bytes, or the elements of a .npy file. Throws FileError.
class BufferFile {
 public:
  explicit BufferFile(const std::string& path);

  std::string_view bytes() const;
  /// Of a .npy file.
  const std::optional<Tensor>& array() const { return array_; }

 private:
  MappedFile file_;
  std::optional<Tensor> array_;
};

}  // namespace shapewright::cli
