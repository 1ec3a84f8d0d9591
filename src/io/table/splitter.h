#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>

#include "io/table/line_reader.h"
#include "io/table/row_source.h"

namespace shapewright {

/// As a separator: each line is one cell.
inline constexpr char kNoSeparator = '\n';
/// As a separator: any run of spaces and tabs.
inline constexpr char kSpaces = ' ';

/// Cuts lines into cells. Quotes are as in RFC 4180, and a shape in brackets needs none.
class Splitter {
 public:
  Splitter(LineReader& lines, char separator) : lines_(&lines), separator_(separator) {}

  /// Splits `line`, which `lines` has just given, and reads on while a quote is open. If that
  /// gives fewer than `width` cells, full-width punctuation separates too. Throws FileError.
  void split(std::string_view line, std::size_t width, Row& row);

 private:
  void split_cells(std::string_view rest, Row& row);
  bool is_space(char c) const { return c == ' ' || (c == '\t' && separator_ != '\t'); }
  std::string_view skip_spaces(std::string_view text) const;
  std::string_view take_plain(std::string_view& rest) const;
  std::string_view take_quoted(std::string_view& rest, Row& row);

  LineReader* lines_;
  char separator_;
  std::deque<std::string> copies_;  // of the cells that are not a piece of the current line
  std::size_t safe_cells_ = 0;      // how many of the row's first cells have been copied
};

}  // namespace shapewright
