#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/dtype.h"

namespace shapewright {

/// Constants with more elements than this are bulk weights, which inference never reads.
inline constexpr std::int64_t kMaxReadableElements = std::int64_t{1} << 16;

/// Where a tensor lies in a weight file, which may be absent.
struct ExternalPlace {
  /// Of the model that was read; `location` is relative to its folder.
  std::string model_path;
  std::string location;
  std::int64_t offset = 0;
  std::int64_t length = 0;
};

/// A tensor stored in the model.
struct Constant {
  DType dtype = DType::kUnknown;
  /// None is negative, and their product, `count`, fits.
  std::vector<std::int64_t> dims;
  std::int64_t count = 1;
  /// Exactly `count` little-endian elements, perhaps misaligned. Empty for bulk weights, for absent
  /// external data, and for dtypes that the two readers below do not take.
  std::optional<std::string_view> data;
  /// Where bulk weights lie in the model's own file, in the same form. Reading them costs memory.
  std::optional<std::string_view> bulk;
  std::shared_ptr<const ExternalPlace> external;

  /// An element of a bool or integer tensor of 8 bits or more; uint64 wraps.
  std::int64_t integer_at(std::int64_t index) const;
  /// An element of a float16, bfloat16, float32 or float64 tensor.
  double real_at(std::int64_t index) const;
};

/// Whether Constant::integer_at or Constant::real_at takes this dtype.
bool is_readable(DType dtype);

}  // namespace shapewright
