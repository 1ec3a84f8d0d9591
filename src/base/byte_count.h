#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace shapewright {

/// "2GB" is 2 * 10^9 bytes, and "2GiB" or "2G" is 2 * 2^30. Throws UsageError.
std::int64_t parse_bytes(std::string_view flag, const std::string& typed);

}  // namespace shapewright
