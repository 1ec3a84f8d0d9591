#include "inspect/profile_rows.h"

#include <algorithm>

#include "base/words.h"

namespace shapewright::inspection {

ProfileRows::ProfileRows(const std::string& path, const TableOptions& options)
    : table_(path, options,
             {"Op Name", "OP Type", "Task Type", "Task Duration(us)", "Name", "Type",
              "Accelerator Core", "Duration(us)"}),
      name_(find({"Op Name", "Name"})),
      type_(find({"OP Type", "Type"})),
      task_type_(find({"Task Type", "Accelerator Core"})),
      duration_(find({"Task Duration(us)", "Duration(us)"})) {
  if (!name_ || !duration_) {
    throw FileError(quote(path) +
                    R"( looks like a profile, but its header has neither "Op Name" and "Task )"
                    R"x(Duration(us)" nor "Name" and "Duration(us)")x");
  }
}

Column ProfileRows::find(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(table_.columns(), name_key(name), name_key);
    if (found != table_.columns().end()) return found - table_.columns().begin();
  }
  return std::nullopt;
}

std::string_view ProfileRows::cell(Column column) const {
  const std::string_view text = column ? table_.text(*column) : "";
  return text == "N/A" || text == "#N/A" ? "" : text;
}

bool ProfileRows::next() {
  while (table_.next()) {
    if (const std::string_view reason = reason_to_skip(); !reason.empty()) {
      table_.skip(reason, table_.row());
      continue;
    }
    table_.check_width(/*may_be_short=*/true);
    const std::optional<CellNumber> time = table_.number(*duration_, cell(duration_), false);
    if (!time || time->value < 0)
      table_.refuse(*duration_, time ? "is negative" : "is not a number");
    time_us_ = static_cast<double>(time->value) *
               (time->seconds == 0 ? 1 : time->seconds / seconds_in("us"));
    return true;
  }
  return false;
}

std::string_view ProfileRows::reason_to_skip() const {
  // The last cell of a short row may itself be cut.
  const std::size_t needed =
      std::max({*name_, *duration_, type_.value_or(0), task_type_.value_or(0)});
  if (!is_whole() && table_.row().cells.size() <= needed + 1) return "a row that is cut short";
  if (cell(duration_).empty()) return "a row with no duration";
  const auto is_no_op = [&](const TableRow& row) {
    const auto lacks = [&](Column column) {
      return !column || *column >= row.cells.size() || row.cells[*column].empty();
    };
    return lacks(type_) && lacks(task_type_) &&
           (type_ || lacks(name_) || is_among(name_key(row.cells[*name_]), "total 合计 总计"));
  };
  const bool is_at_end =
      table_.ahead().size() < Table::kAhead && std::ranges::all_of(table_.ahead(), is_no_op);
  return is_at_end && is_no_op(table_.row()) && table_.options().last_row != "data"
             ? "a total, which names no op"
             : "";
}

}  // namespace shapewright::inspection
