#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <map>

#define CSV_IO_NO_THREAD
#include <csv.h>

#include "io/table/cell.h"
#include "io/table/lines.h"

namespace shapewright {
namespace {

// The library's rules for cells, without its reader, which has to know the columns at compile time.
template <char... Each>
const char* end_among(const char* cell, char separator) {
  const char* end = nullptr;
  ((end = separator != Each ? end
          : *cell == '"'    ? io::double_quote_escape<Each, '"'>::find_next_column_end(cell)
                            : io::no_quote_escape<Each>::find_next_column_end(cell)),
   ...);
  return end;
}

// Null while a quote is open.
const char* end_of_cell(const char* cell, char separator) try {
  return end_among<'\n', '\t', ';', '|', ',', ' '>(cell, separator);
} catch (const io::error::escaped_string_not_closed&) {
  return nullptr;
}

// Stops at a cell whose quote is still open, and gives its place.
std::size_t add_cells(std::string& text, char separator, TableRow& row) {
  if (separator == ' ') std::ranges::replace(text, '\t', ' ');
  const char* end = nullptr;
  for (std::size_t at = 0; at <= text.size(); at = end - text.data() + 1) {
    while (text[at] == ' ') ++at;
    // A shape in brackets needs no quotes.
    const std::size_t shape =
        is_digit(text[at]) ? 0 : bracketed_length(std::string_view(text).substr(at));
    end = end_of_cell(&text[at + shape], separator);
    if (end == nullptr) return at;
    char* first = &text[at];
    char* last = first + trim({first, end}).size();
    io::double_quote_escape<',', '"'>::unescape(first, last);
    row.cells.emplace_back(trim({first, last}));
  }
  return kNotFound;
}

// Whether two lines, with quotes as plain text, are as wide and have a number in the same column.
bool are_rows(std::string_view first, std::string_view last, char separator) {
  const auto size = [](auto cell) { return parse_cell(split_shape(cell, false)[0]).has_value(); };
  const auto a = split(first, separator);
  const auto b = split(last, separator);
  const auto not_both = std::not_fn(std::logical_and());
  return a.size() == b.size() && !std::ranges::equal(a, b, not_both, size, size);
}

}  // namespace

char find_separator(const TableLines& lines, std::span<const std::string> expected) {
  const auto is_whole = [](const std::string& dim) {
    const std::optional<CellNumber> number = parse_cell(dim);
    return dim.find_first_of("\t;|, ") == kNotFound || (number && std::fmod(number->value, 1) == 0);
  };
  // The separator that gives the most lines one width, the more so if it finds a name. The earlier
  // wins a tie, so "480,640" is one cell unless several were asked for.
  std::pair best = {0, ','};
  for (const char separator : std::string_view(expected.size() > 1 ? "\t;|, \n" : "\n\t;|, ")) {
    std::map<std::size_t, int> widths;
    int weight = 1;
    std::string text;
    for (const std::string_view line : lines.head()) {
      if (text.empty() && (line.empty() || is_comment(line))) continue;
      text += to_half_width(line);
      if (std::ranges::count(text, '"') % 2 == 1) continue;
      TableRow row;
      std::erase(text, '\0');
      add_cells(text, separator, row);
      text.clear();
      if (weight == 1 && count_names(row.cells, expected) > 0) weight = 2;
      const bool fits =
          row.cells.size() > 1 || (separator == '\n' && !row.cells.empty() &&
                                   std::ranges::all_of(split_shape(row.cells[0], false), is_whole));
      if (fits && ++widths[row.cells.size()] * weight > best.first)
        best = {widths[row.cells.size()] * weight, separator};
    }
  }
  return best.second;
}

NextRow csv_rows(TableLines& lines, char separator) {
  return [&lines, separator, text = std::string()](TableRow& row) mutable {
    std::optional<std::string_view> line = lines.next();
    if (!line) return false;
    row.line = lines.number;
    row.cells.clear();
    row.starts_quoted = line->starts_with('"');
    // Commas and semicolons come with quoting; other separators are often written without.
    const bool may_be_raw = separator != ',' && separator != ';' && line->find('"') != kNotFound;
    const std::string first(may_be_raw ? *line : "");
    const bool may_be_wide = separator != '\n' && line->find(separator) == kNotFound;
    may_be_wide ? text = to_half_width(*line) : text = *line;
    for (std::size_t open = 0; (open = add_cells(text, separator, row)) != kNotFound;) {
      text.erase(0, open);
      do {
        line = text.size() < TableLines::kMostBytes ? lines.next() : std::nullopt;
        if (!line) lines.fail(row.line, "a quote opens here and never closes");
        text.append("\n").append(*line);
      } while (std::ranges::count(*line, '"') % 2 == 0);
      // Otherwise a stray quote would swallow rows.
      const char* end = end_of_cell(text.c_str(), separator);
      if (end != nullptr && !trim({text.c_str(), end}).ends_with('"'))
        lines.fail(row.line, "a quote opens here and closes inside a cell on line " +
                                 std::to_string(lines.number));
      if (may_be_raw && are_rows(first, *line, separator))
        lines.fail(row.line, "a quote opens here and may hide rows; remove it, or save as CSV");
    }
    return true;
  };
}

}  // namespace shapewright
