#include "inspect/profile_rows.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"

namespace shapewright::inspection {
namespace {

Layout layout_of(LineReader& lines) {
  const std::vector<std::string> expected = {"Op Name",           "OP Type",     "Task Type",
                                             "Task Duration(us)", "Name",        "Type",
                                             "Accelerator Core",  "Duration(us)"};
  return find_layout(lines, expected);
}

}  // namespace

ProfileRows::ProfileRows(const std::string& path)
    : lines_(path),
      layout_(layout_of(lines_)),
      splitter_(lines_, layout_.separator),
      name_(find({"Op Name", "Name"})),
      type_(find({"OP Type", "Type"})),
      task_type_(find({"Task Type", "Accelerator Core"})),
      duration_(find({"Task Duration(us)", "Duration(us)"})) {
  if (!name_ || !duration_) {
    throw FileError(quote(path) +
                    R"( looks like a profile, but its header has neither "Op Name" and "Task )"
                    R"x(Duration(us)" nor "Name" and "Duration(us)")x");
  }
  lines_.rewind();
  lines_.stream();
  while (lines_.number() + 1 < layout_.first_line && lines_.next()) {
  }
  splitter_.split(lines_.next().value_or(""), layout_.width, row_);
}

Column ProfileRows::find(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(layout_.names, name_key(name), name_key);
    if (found != layout_.names.end()) return found - layout_.names.begin();
  }
  return std::nullopt;
}

std::string_view ProfileRows::cell(Column column) const {
  const std::string_view text =
      column && *column < row_.cells.size() ? trim(row_.cells[*column]) : "";
  return text == "N/A" || text == "#N/A" ? "" : text;
}

bool ProfileRows::next() {
  while (const std::optional<std::string_view> line = lines_.next()) {
    if (is_comment(trim(*line))) {
      skipped_.add("a comment", lines_.number(), *line);
      continue;
    }
    splitter_.split(*line, layout_.width, row_);
    if (std::ranges::all_of(row_.cells, &std::string_view::empty)) continue;
    if (const std::string_view reason = reason_to_skip(); !reason.empty()) {
      skipped_.add(reason, row_.line, name().empty() ? row_.cells[0] : name());
      continue;
    }
    read_time();
    return true;
  }
  return false;
}

std::string_view ProfileRows::reason_to_skip() const {
  // The last cell of a short row may itself be cut.
  const std::size_t needed =
      std::max({*name_, *duration_, type_.value_or(0), task_type_.value_or(0)});
  if (row_.cells.size() < layout_.width && row_.cells.size() <= needed + 1)
    return "a row that is cut short";
  if (cell(duration_).empty()) return "a row with no duration";
  if (cell(duration_) == layout_.names[*duration_]) return "the header again";
  const bool lacks_type = type_ && row_.cells[*type_].empty() && task_type().empty();
  return name().empty() || lacks_type ? "a row that names no op, such as a total" : "";
}

void ProfileRows::read_time() {
  // With a cell too many, the values may be under the wrong names.
  for (std::size_t i = layout_.width; i < row_.cells.size(); ++i) {
    if (row_.cells[i].empty()) continue;
    lines_.fail(row_.line, fmt::format("the row has more cells than the header's {}; a cell that "
                                       "holds the separator needs quotes",
                                       layout_.width));
  }
  const auto [time, problem] = parse_real(cell(duration_), layout_.mark);
  if (!problem.empty() || time < 0) {
    lines_.fail(row_.line, fmt::format("the duration {} {}", excerpt(cell(duration_)),
                                       problem.empty() ? "is negative" : problem));
  }
  time_us_ = time;
}

}  // namespace shapewright::inspection
