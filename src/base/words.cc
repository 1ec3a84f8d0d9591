#include "base/words.h"

#include <algorithm>

namespace shapewright {

std::vector<std::string> name_words(std::string_view name) {
  const auto is_gap = [](char c) {
    return std::string_view(" \t\n_-#()[]/:.").find(c) != kNotFound;
  };
  std::vector<std::string> words;
  char last = ' ';
  for (const char c : to_half_width(name)) {
    const bool is_hump = c >= 'A' && c <= 'Z' && last >= 'a' && last <= 'z';
    const bool changes_script = ((c ^ last) & 0x80) != 0 && c != 's';  // µs is one word
    if (!is_gap(c) && (is_gap(last) || is_hump || changes_script)) words.emplace_back();
    if (!is_gap(c)) words.back() += to_lower({&c, 1});
    last = c;
  }
  return words;
}

bool is_among(std::string_view word, std::string_view list) {
  return !word.empty() && list.find(word) != kNotFound &&
         std::ranges::count(split(list, ' '), word) > 0;
}

double seconds_in(std::string_view unit) {
  if (is_among(unit, "s sec secs seconds 秒")) return 1;
  if (is_among(unit, "ms msec millis milliseconds 毫秒")) return 1e-3;
  if (is_among(unit, "us \u00b5s \u03bcs usec micros microseconds 微秒")) return 1e-6;
  return is_among(unit, "ns nanoseconds") ? 1e-9 : 0;
}

std::string excerpt(std::string_view text) {
  std::size_t length = 60;
  if (text.size() <= length) return quote(text);
  while (length > 0 && (text[length] & 0xC0) == 0x80) --length;
  return quote(text.substr(0, length)) + "...";
}

}  // namespace shapewright
