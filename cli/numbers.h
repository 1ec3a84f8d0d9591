#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace shapewright::cli {

/// Throws UsageError.
double parse_real(std::string_view flag, const std::string& typed);
/// The nearest that an int holds.
int as_int(std::int64_t number);

}  // namespace shapewright::cli
