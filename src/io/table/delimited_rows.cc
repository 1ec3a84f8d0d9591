#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "io/table/layout.h"
#include "io/table/row_source.h"
#include "io/table/splitter.h"

namespace shapewright {
namespace {

class DelimitedRows final : public RowSource {
 public:
  DelimitedRows(LineReader& lines, Layout layout)
      : lines_(&lines), layout_(std::move(layout)), splitter_(lines, layout_.separator) {
    has_header = !layout_.names.empty();
    mark = layout_.mark;
    columns = layout_.names;
    while (columns.size() < layout_.width) columns.push_back(std::to_string(columns.size() + 1));
    skip_to_data();
  }

  bool next(Row& row) override {
    while (const std::optional<std::string_view> line = lines_->next()) {
      const bool is_plain = !line->empty() && is_digit(line->front());
      if (!is_plain && skips_line(*line)) continue;
      splitter_.split(*line, layout_.width, row);
      if (!is_plain && skips_row(row)) continue;
      if (row.cells.size() != layout_.width) check_width(row);
      return true;
    }
    return false;
  }

 private:
  void skip_to_data() {
    lines_->rewind();
    lines_->stream();
    while (lines_->number() + 1 < layout_.first_line) {
      const std::string_view line = lines_->next().value_or("");
      if (!is_blank(line)) skipped.add("text above the table", lines_->number(), line);
    }
    Row header;
    if (has_header) splitter_.split(lines_->next().value_or(""), layout_.width, header);
  }

  bool is_blank(std::string_view line) const {
    const auto is_filler = [&](char c) { return c == ' ' || c == '\t' || c == layout_.separator; };
    return std::ranges::all_of(line, is_filler) ||
           (!is_ascii(line) && std::ranges::all_of(to_half_width(line), is_filler));
  }

  bool skips_line(std::string_view line) {
    if (is_blank(line)) return true;
    const bool is_rule = line.find_first_not_of("-=:+| \t") == std::string_view::npos &&
                         (line.find("--") != std::string_view::npos || line.starts_with("=="));
    if (!is_rule && !is_comment(trim(line))) return false;
    skipped.add(is_rule ? "a ruled line" : "a comment", lines_->number(), line);
    return true;
  }

  bool skips_row(const Row& row) {
    // Alone on a line, "" is how a missing value is written.
    if (row.cells.size() > 1 && std::ranges::all_of(row.cells, &std::string_view::empty))
      return true;
    if (!repeats_header(row)) return false;
    skipped.add("the header again", row.line, row.cells[0]);
    return true;
  }

  bool repeats_header(const Row& row) const {
    if (!has_header || row.cells.size() < columns.size()) return false;
    const auto cells = std::span(row.cells).first(columns.size());
    // Most rows fail this first test, which is far cheaper.
    const auto starts_alike = [](std::string_view a, std::string_view b) {
      return a.empty() || b.empty() ? a == b : (a[0] | ' ') == (b[0] | ' ');
    };
    return std::ranges::equal(cells, columns, starts_alike) &&
           std::ranges::equal(cells, columns, {}, name_key, name_key);
  }

  // A row with too few or too many cells may have its values under the wrong names.
  void check_width(const Row& row) const {
    std::size_t width = row.cells.size();
    while (width > layout_.width && row.cells[width - 1].empty()) --width;
    if (width == layout_.width) return;
    const bool stray = width > layout_.width && layout_.separator != '\t';
    lines_->fail(row.line,
                 fmt::format("the row has {} cell{}, but {} on line {} has {}{}", width,
                             width == 1 ? "" : "s", has_header ? "the header" : "the first row",
                             layout_.first_line, layout_.width,
                             stray ? "; a cell that holds the separator needs quotes" : ""));
  }

  LineReader* lines_;
  Layout layout_;
  Splitter splitter_;
};

}  // namespace

std::unique_ptr<RowSource> open_delimited(LineReader& lines,
                                          std::span<const std::string> expected) {
  return std::make_unique<DelimitedRows>(lines, find_layout(lines, expected));
}

}  // namespace shapewright
