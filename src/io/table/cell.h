#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What the text of one cell means.

namespace shapewright {

/// Decides whether "1,024" and "1.024" have a fraction or thousands.
enum class DecimalMark : std::uint8_t { kUnknown, kPoint, kComma };

/// The mark that this number shows beyond doubt, as "12,5" and "1,234.5" do.
DecimalMark decimal_mark_of(std::string_view text);

/// A value, or why there is none, as in "is negative".
template <class T>
struct Parsed {
  T value = {};
  std::string_view problem;
};

/// 0 or more, and exact however it is spelled.
Parsed<std::int64_t> parse_whole(std::string_view text, DecimalMark mark);
/// Finite.
Parsed<double> parse_real(std::string_view text, DecimalMark mark);
/// The dims of "1x3x224x224" or "[1, 3, 224, 224]", each still as text; one for anything else.
/// Without brackets, commas separate dims if `commas_list` or if they cannot belong to a number.
std::vector<std::string> split_shape(std::string_view text, bool commas_list);

/// How much of the start of `text` is a shape in brackets; 0 if there is none.
std::size_t bracketed_length(std::string_view text);
/// Whether this is meant as a number, shape or time, valid or not, rather than as a name.
bool looks_like_value(std::string_view text);
/// The same for every way to type one name: "Latency MS" and "latency_ms".
std::string name_key(std::string_view name);

/// In quotes, and cut short if it is long.
std::string excerpt(std::string_view text);

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

}  // namespace shapewright
