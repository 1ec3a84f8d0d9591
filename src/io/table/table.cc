#include "io/table/table.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace shapewright {

Table::Table(const std::string& path, TableOptions options,
             const std::vector<std::string>& expected)
    : options_(std::move(options)),
      lines_(path, options_.encoding),
      next_row_(json_rows(lines_, keys_)) {
  if (!options_.decimal_mark.empty() && !is_among(options_.decimal_mark, ". ,"))
    throw UsageError("--decimal-mark is . or , and not " + quote(options_.decimal_mark));
  if (!next_row_) next_row_ = csv_rows(lines_, separator_ = find_separator(lines_, expected));
  for (TableRow row; (ahead_.size() < 500 && bytes_read() < (4 << 20)) && next_row_(row);)
    if (!std::ranges::all_of(row.cells, &std::string::empty) || separator_ == 0)
      ahead_.push_back(row);
  columns_ = keys_;
  if (separator_ != 0 && !ahead_.empty()) find_header(expected);
  if (columns_.empty()) throw FileError(quote(name()) + " is empty");
  std::ptrdiff_t votes = 0;
  for (const TableRow& row : ahead_)
    if (!row.cells[0].starts_with('#')) votes += looks_like_value(row.cells[0]) ? 1 : -1;
  is_numbered_ = votes > 0;
  std::erase_if(ahead_, [&](const TableRow& row) { return !is_data(row); });
  for (std::size_t column = 0; column < columns_.size(); ++column) take_sample(column);
}

// The header is the row with the most expected names, or else the last wide one above the values.
void Table::find_header(std::span<const std::string> expected) {
  const auto filled = [](const TableRow& row) {
    return row.cells.rend() -
           std::ranges::find_if_not(row.cells.rbegin(), row.cells.rend(), &std::string::empty);
  };
  const auto values = [](const TableRow& row) {
    return is_comment(row.cells[0]) ? 0 : std::ranges::count_if(row.cells, looks_like_value);
  };
  std::vector<std::ptrdiff_t> widths;
  for (const TableRow& row : ahead_)
    if (values(row) > 0) widths.push_back(filled(row));
  std::ranges::sort(widths);
  const std::ptrdiff_t usual = widths.empty() ? 0 : widths[widths.size() / 2];
  auto header = ahead_.end();
  std::ptrdiff_t most = 0;
  int wide_rows = 0;  // with values, as "Rows,4" above a header has too
  for (auto row = ahead_.begin(); row != ahead_.end() && wide_rows < 10; ++row) {
    const bool is_wide = filled(*row) >= usual;
    const auto below = std::min(row + 1, ahead_.end() - 1);
    const std::string& cell = row->cells[0];
    const bool is_year = cell.size() == 4 && cell > "1990" && cell < "2040";
    const bool is_date = is_year || cell.find_first_of("-/.:") < cell.find_last_of("-/.:");
    if (is_date && filled(*row) == 1 && count_names(below->cells, expected) > 0) continue;
    if (is_wide && values(*row) == filled(*row)) break;
    const std::ptrdiff_t names = count_names(row->cells, expected);
    // NumPy writes the header as a comment, with a name for each column.
    const bool is_numpy = cell[0] == '#' && header == ahead_.end() && values(*below) > 0 &&
                          std::ranges::none_of(row->cells, looks_like_value) && usual > 1 &&
                          filled(*row) == usual + (cell == "#" && separator_ == ' ');
    const bool may_head = is_wide && wide_rows + values(*row) == 0 && (is_numpy || is_data(*row));
    if (names > most || (names == most && may_head)) std::tie(header, most) = std::pair(row, names);
    wide_rows += is_wide && values(*row) > 0 ? 1 : 0;
  }
  has_header_ = header != ahead_.end();
  const auto first = has_header_ ? header : std::ranges::find_if(ahead_, values);
  if (first == ahead_.end()) return;
  const auto width = has_header_ ? 0 : std::min(std::ssize(first->cells), usual);
  columns_.assign(first->cells.begin(), first->cells.begin() + std::max(filled(*first), width));
  if (first != ahead_.begin()) caption_ = fmt::to_string(fmt::join(first[-1].cells, " "));
  if (columns_[0] == "#" && separator_ == ' ') columns_.erase(columns_.begin());  // as NumPy writes
  for (std::size_t i = 0; !has_header_ && i < columns_.size(); ++i)
    columns_[i] = std::to_string(i + 1);
  skipped_.clear();
  for (auto row = ahead_.begin(); row != first; ++row) skip("text above the table", *row);
  ahead_.erase(ahead_.begin(), first + (has_header_ ? 1 : 0));
}

bool Table::is_data(const TableRow& row) {
  if (separator_ == 0 || is_digit(row.cells[0][0])) return true;
  const auto first = std::ranges::find_if_not(row.cells, &std::string::empty);
  if (first == row.cells.end()) return false;
  const auto is_rule = [](const std::string& cell) {
    return cell.find_first_not_of("-=:+") == kNotFound;
  };
  const auto alike = [](const std::string& a, const std::string& b) {
    return (a[0] | ' ') == (b[0] | ' ') && name_key(a) == name_key(b);
  };
  // "#tag,512" has the cells of a row, and is one unless the others start with a number.
  const bool is_row = row.cells.size() == columns_.size() && separator_ != ' ' &&
                      std::ranges::any_of(row.cells, looks_like_value) &&
                      (!is_numbered_ || row.starts_quoted || first != row.cells.begin());
  if (is_row && row.cells[0].starts_with("# ") && !row.starts_quoted)
    lines_.fail(row.line, "this may be a comment or a row; delete it, or quote its first cell");
  const bool is_struck = is_numbered_ && (*first)[0] == '#' && is_digit((*first)[1]);
  if (!is_row && (is_comment(*first) || is_struck)) {
    skip("a comment", row);
  } else if (first->size() > 1 && std::ranges::all_of(row.cells, is_rule)) {
    skip("a ruled line", row);
  } else if (!columns_.empty() &&
             std::ranges::mismatch(columns_, row.cells, alike).in1 == columns_.end()) {
    skip("the header again", row);
  } else {
    return true;
  }
  return false;
}

void Table::take_sample(std::size_t column) {
  Sample& sample = samples_.emplace_back();
  for (const TableRow& row : ahead_) {
    if (column >= row.cells.size()) continue;
    const std::optional<CellNumber> cell = parse_cell(sample.cells.emplace_back(row.cells[column]));
    if (!cell) continue;
    if (cell->mark != 0 && marks_.find(cell->mark) == kNotFound) marks_ += cell->mark;
    sample.has_bare |= cell->mark == 0 && cell->doubtful == 0 && cell->value != 0;
    if (cell->group != 0) sample.group = cell->group;
    sample.has_group |= cell->doubtful != 0 && std::fmod(cell->value, 1000) != 0;
  }
}

std::optional<std::size_t> Table::find(std::string_view name) const {
  const std::string key = name_key(name);
  for (const int looseness : {0, 1, 2}) {
    const auto matches = [&](const std::string& column) {
      if (looseness == 0) return column == name;
      return looseness == 1 ? name_key(column) == key : name_key(column).ends_with("." + key);
    };
    const auto first = std::ranges::find_if(columns_, matches);
    if (!has_header_ || name.empty() || first == columns_.end()) continue;
    const auto second = std::find_if(first + 1, columns_.end(), matches);
    if (second == columns_.end()) return first - columns_.begin();
    throw FileError(fmt::format(
        "in {}, {} could be column {} ({}) or column {} ({}); give --columns its position",
        quote(lines_.name), quote(name), first - columns_.begin() + 1, excerpt(*first),
        second - columns_.begin() + 1, excerpt(*second)));
  }
  return std::nullopt;
}

std::size_t Table::column(std::string_view name) const {
  if (const std::optional<std::size_t> found = find(name)) return *found;
  const std::int64_t position = parse_integer(name).value_or(0);
  if (position >= 1 && position <= std::ssize(columns_)) return position - 1;
  std::vector<std::string> quoted;
  for (const std::string& column : columns_) quoted.push_back(excerpt(column));
  const std::optional<std::string> near = closest(name, columns_);
  throw UsageError(
      fmt::format("{} has no column {}; {} has {}{}{}", quote(lines_.name), quote(name),
                  near ? "did you mean " + quote(*near) + "? It" : "it",
                  has_header_ ? "" : "no header, so give a position: ", list_some(quoted, 20),
                  encoding_advice(fmt::to_string(fmt::join(columns_, " ")))));
}

bool Table::next() {
  while (ahead_.size() <= kAhead && next_row_(row_))
    if (is_data(row_)) ahead_.push_back(std::move(row_));
  if (ahead_.empty()) return false;
  row_ = std::move(ahead_.front());
  ahead_.pop_front();
  return true;
}

void Table::check_width(bool may_be_short) const {
  std::size_t width = row_.cells.size();
  while (width > columns_.size() && row_.cells[width - 1].empty()) --width;
  if (separator_ == 0 || width == columns_.size() || (may_be_short && width < columns_.size()))
    return;
  lines_.fail(
      row_.line,
      fmt::format("the row has {} cell{}, but the table has {} columns{}", width,
                  width == 1 ? "" : "s", columns_.size(),
                  width > columns_.size() ? "; a cell that holds the separator needs quotes" : ""),
      fmt::to_string(fmt::join(row_.cells, " ")));
}

std::string_view Table::text(std::size_t column) const {
  return column < row_.cells.size() ? row_.cells[column] : std::string_view();
}

std::optional<CellNumber> Table::number(std::size_t column, std::string_view cell,
                                        bool is_whole) const {
  const std::optional<CellNumber> grouped = parse_cell(cell);
  if (!grouped || grouped->doubtful == 0) return grouped;
  if (!options_.decimal_mark.empty()) return parse_cell(cell, options_.decimal_mark[0]);
  if (separator_ == 0 && grouped->doubtful == '.') return parse_cell(cell, '.');
  const Sample& sample = samples_[column];
  if (sample.group == grouped->doubtful) return grouped;
  const bool is_shown = marks_.size() == 1;
  const char mark = is_shown ? marks_[0] : '.';
  // A writer of three decimals gives them to every number, so 1.000 beside 512 may be a thousand.
  const bool is_fraction =
      is_whole ? !sample.has_bare : is_shown || separator_ == ',' || !sample.has_bare;
  const bool is_thousands = is_shown || (is_whole && (sample.has_bare || sample.has_group));
  if ((is_shown || (marks_.empty() && separator_ != ';')) &&
      (grouped->doubtful == mark ? is_fraction : is_thousands))
    return parse_cell(cell, mark);
  refuse(column, "may have thousands or a fraction; give --decimal-mark . or --decimal-mark ,");
}

std::int64_t Table::whole(std::size_t column, std::string_view cell) const {
  const auto plain = parse_integer(cell.substr(0, cell.size() - (cell.ends_with(".0") ? 2 : 0)));
  if (plain >= 0) return *plain;
  const std::optional<CellNumber> read = number(column, cell, true);
  if (!read || read->seconds != 0) refuse(column, "is not a number");
  if (read->value < 0) refuse(column, "is negative");
  if (read->value >= 0x1p63L) refuse(column, "is too large");
  if (std::trunc(read->value) != read->value) refuse(column, "is not a whole number");
  return static_cast<std::int64_t>(read->value);
}

void Table::refuse(std::size_t column, std::string_view problem) const {
  const std::string where =
      "column " + (has_header_ ? excerpt(columns_[column]) : columns_[column]);
  const std::string_view cell = text(column);
  lines_.fail(row_.line,
              cell.empty() ? where + " has no value"
                           : fmt::format("{} in {} {}", excerpt(cell), where, problem),
              cell);
}

void Table::skip(std::string_view what, const TableRow& row) {
  ++skipped_.try_emplace(what, row, 0).first->second.second;
}

std::vector<Diagnostic> Table::notes() const {
  std::vector<Diagnostic> notes;
  for (const auto& [what, kind] : skipped_) {
    const auto& [first, count] = kind;
    const std::string more = count > 1 ? fmt::format(" and {} more", count - 1) : "";
    notes.push_back({"skipped-lines", Severity::kNote, "",
                     fmt::format("skipped line {}{} as {}: {}", first.line, more, what,
                                 excerpt(first.cells[0]))});
  }
  return notes;
}

}  // namespace shapewright
