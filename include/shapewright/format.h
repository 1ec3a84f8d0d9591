#pragma once

#include <cstdint>
#include <string_view>

namespace shapewright {

/// How a tensor's elements lie in an Ascend device's memory, numbered as ACL's aclFormat.
enum class Format : std::uint8_t {
  kNchw = 0,
  kNhwc = 1,
  kNd = 2,
  kNc1hwc0 = 3,
  kFractalZ = 4,
  kFractalNz = 29,
  kNcdhw = 30,
  kNdc1hwc0 = 32,
  kFractalZ3d = 33,
};

/// CANN's name, such as "FRACTAL_NZ".
std::string_view to_string(Format format);
/// In any letter case, and also as "NZ", "5HD" or "ACL_FORMAT_NCHW". Throws UsageError.
Format parse_format(std::string_view name);

}  // namespace shapewright
