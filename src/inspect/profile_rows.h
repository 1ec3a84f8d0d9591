#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/table/table.h"

namespace shapewright::inspection {

using Column = std::optional<std::size_t>;

/// The rows of a profile, however it was saved. It takes a row that lacks a cell
/// after the duration, as real profiles have. Every call may throw FileError.
class ProfileRows {
 public:
  ProfileRows(const std::string& path, const TableOptions& options);
  ProfileRows(const ProfileRows&) = delete;
  ProfileRows& operator=(const ProfileRows&) = delete;

  /// The first of these that the header has, whatever its letter case and spaces.
  Column find(std::initializer_list<std::string_view> names) const;

  /// Moves to the next run of an op; false at the end.
  bool next();
  /// Empty for "N/A", and for a column that is absent.
  std::string_view cell(Column column) const;
  std::string_view name() const { return cell(name_); }
  std::string_view type() const { return cell(type_); }
  std::string_view task_type() const { return cell(task_type_); }
  /// If not, the cells after the duration may be under the wrong names.
  bool is_whole() const { return table_.row().cells.size() >= table_.columns().size(); }
  double time_us() const { return time_us_; }

  /// On the lines that were not read as runs.
  std::vector<Diagnostic> notes() const { return table_.notes(); }

 private:
  std::string_view reason_to_skip() const;

  Table table_;
  Column name_;
  Column type_;
  Column task_type_;
  Column duration_;
  double time_us_ = 0;
};

}  // namespace shapewright::inspection
