#include "io/table/splitter.h"

#include "base/text.h"

namespace shapewright {

void Splitter::split(std::string_view line, std::size_t width, Row& row) {
  row.line = lines_->number();
  if (!copies_.empty()) copies_.clear();
  split_cells(line, row);
  if (row.cells.size() < width && lines_->number() == row.line && !is_ascii(line))
    split_cells(copies_.emplace_back(to_half_width(line)), row);
}

void Splitter::split_cells(std::string_view rest, Row& row) {
  row.cells.clear();
  safe_cells_ = 0;
  for (;;) {
    rest = skip_spaces(rest);
    if (rest.empty() && separator_ == kSpaces && !row.cells.empty()) return;
    const std::string_view cell = rest.starts_with('"') ? take_quoted(rest, row) : take_plain(rest);
    row.cells.emplace_back(cell.data(), cell.size());
    if (rest.empty()) return;
    if (separator_ != kSpaces) rest.remove_prefix(1);
  }
}

std::string_view Splitter::skip_spaces(std::string_view text) const {
  while (!text.empty() && is_space(text[0])) text.remove_prefix(1);
  return text;
}

// Both leave `rest` at the separator.
std::string_view Splitter::take_plain(std::string_view& rest) const {
  std::size_t end = rest.empty() || is_digit(rest[0]) ? 0 : bracketed_length(rest);
  end = separator_ == kSpaces ? rest.find_first_of(" \t", end) : rest.find(separator_, end);
  std::string_view cell = rest.substr(0, end);
  rest.remove_prefix(cell.size());
  while (!cell.empty() && is_space(cell.back())) cell.remove_suffix(1);
  return cell;
}

std::string_view Splitter::take_quoted(std::string_view& rest, Row& row) {
  const std::int64_t opened = lines_->number();
  std::string_view left = rest.substr(1);
  std::string* joined = nullptr;  // only for doubled quotes and line breaks
  std::size_t end = left.find('"');
  for (; end == std::string_view::npos || left.substr(end).starts_with("\"\"");
       end = left.find('"')) {
    if (joined == nullptr) joined = &copies_.emplace_back();
    if (end != std::string_view::npos) {
      *joined += left.substr(0, end + 1);
      left.remove_prefix(end + 2);
      continue;
    }
    joined->append(left).push_back('\n');
    for (; safe_cells_ < row.cells.size(); ++safe_cells_)
      row.cells[safe_cells_] = copies_.emplace_back(row.cells[safe_cells_]);
    const auto line = joined->size() <= kMaxRowBytes ? lines_->next() : std::nullopt;
    if (!line) lines_->fail(opened, "a quote opens here and never closes");
    left = *line;
  }
  const std::string_view after = skip_spaces(left.substr(end + 1));
  const bool spaced = separator_ == kSpaces && after.size() < left.size() - end - 1;
  if (!after.empty() && after[0] != separator_ && !spaced) {
    if (lines_->number() == opened) return take_plain(rest);  // such as: "Best" sizes
    lines_->fail(opened, "a quote opens here and closes inside a cell on line " +
                             std::to_string(lines_->number()));
  }
  rest = after;
  return trim(joined == nullptr ? left.substr(0, end) : joined->append(left.substr(0, end)));
}

}  // namespace shapewright
