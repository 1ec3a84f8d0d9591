#include "base/byte_count.h"

#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "base/text.h"
#include "shapewright/error.h"

namespace shapewright {

std::int64_t parse_bytes(std::string_view flag, const std::string& typed) {
  const std::string text = to_lower(trim(to_half_width(typed)));
  double number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  std::string_view unit = trim(rest);
  if (const std::size_t power = std::string_view("kmgt").find(unit.substr(0, 1));
      !unit.empty() && power != std::string_view::npos) {
    unit.remove_prefix(1);
    number *= std::pow(unit == "b" ? 1000 : 1024, power + 1);
    if (unit.starts_with('i')) unit.remove_prefix(1);
  }
  if (error == std::errc() && (unit.empty() || unit == "b") && number >= 1 && number < 0x1p63) {
    return static_cast<std::int64_t>(number);
  }
  throw UsageError(
      fmt::format("{} takes bytes, such as 500MB, 2GB or 1.5GiB, not {}", flag, quote(typed)));
}

}  // namespace shapewright
