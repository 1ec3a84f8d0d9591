#pragma once

#include "base/words.h"

// What the text of one cell means.

namespace shapewright {

struct CellNumber {
  long double value = 0;  ///< Finite, and exact for every whole number of 64 bits.
  double seconds = 0;     ///< In the unit of time that follows the number; 0 without one.
  char mark = 0;          ///< The decimal mark, if the number shows it beyond doubt as "12,5" does.
  char doubtful = 0;      ///< The mark in "1,024" or "1.024", which have thousands or a fraction.
  char group = 0;         ///< The mark in "1,024,000", which has thousands beyond doubt.
};

/// `mark` is the decimal mark, where the number leaves that in doubt.
std::optional<CellNumber> parse_cell(std::string_view text, char mark = 0);
/// The dims of "1x3x224x224" or "[1, 3, 224, 224]", each still as text; one for anything else.
/// Without brackets, commas separate dims if `commas_list` or if they cannot belong to a number.
std::vector<std::string> split_shape(std::string_view text, bool commas_list);
/// How much of the start of `text` is a shape in brackets; 0 if there is none.
std::size_t bracketed_length(std::string_view text);
/// Whether this is meant as a number, shape or time, valid or not, rather than as a name.
bool looks_like_value(std::string_view text);
/// Also a Markdown code fence. "#N/A" and "#12" are data.
bool is_comment(std::string_view line);
/// The same for every way to type one name: "Latency (MS)" and "latency_ms".
std::string name_key(std::string_view name);
std::ptrdiff_t count_names(std::span<const std::string> cells, std::span<const std::string> names);

}  // namespace shapewright
