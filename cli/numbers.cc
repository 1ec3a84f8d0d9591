#include "numbers.h"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "base/text.h"
#include "shapewright/error.h"

namespace shapewright::cli {

double parse_real(std::string_view flag, const std::string& typed) {
  const std::string text(trim(to_half_width(typed)));
  const char* end = text.data() + text.size();
  double number = 0;
  const auto [rest, error] = std::from_chars(text.data(), end, number);
  if (error == std::errc() && rest == end) return number;
  throw UsageError(fmt::format("{} takes a number, not {}", flag, quote(typed)));
}

int as_int(std::int64_t number) {
  return static_cast<int>(std::clamp<std::int64_t>(number, INT32_MIN, INT32_MAX));
}

}  // namespace shapewright::cli
