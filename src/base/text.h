#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shapewright {

inline constexpr std::size_t kNotFound = std::string_view::npos;

std::string_view trim(std::string_view text);
/// The trimmed pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string to_lower(std::string_view text);
/// A whole decimal integer; empty for anything else, or one beyond 64 bits.
std::optional<std::int64_t> parse_integer(std::string_view text);
/// Turns the full-width punctuation, digits and spaces of Chinese keyboards into ASCII.
std::string to_half_width(std::string_view text);

/// Escapes control characters and broken UTF-8, so that a name cannot drive a terminal.
std::string printable(std::string_view text);
/// printable(), in double quotes.
std::string quote(std::string_view text);
/// The candidate that `word` is most likely a slip for.
std::optional<std::string> closest(std::string_view word, std::span<const std::string> candidates);
/// "a, b, c and 4 more".
std::string list_some(std::span<const std::string> items, std::size_t most);

}  // namespace shapewright
