#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace shapewright {

/// In lower case: "latency" and "ms" for "Latency (ms)", "latency_ms" and "latencyMs".
std::vector<std::string> name_words(std::string_view name);
/// Whether `word` is in a list such as "total sum mean".
bool is_among(std::string_view word, std::string_view list);
/// 0 for anything but a unit of time, such as "ms".
double seconds_in(std::string_view unit);
/// In quotes, and cut short if it is long.
std::string excerpt(std::string_view text);

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

}  // namespace shapewright
