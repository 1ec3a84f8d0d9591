#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/table/layout.h"
#include "io/table/line_reader.h"
#include "io/table/row_source.h"
#include "io/table/splitter.h"

namespace shapewright::inspection {

using Column = std::optional<std::size_t>;

/// The rows of a profile, however it was saved. Unlike Table, it takes a row that lacks a cell
/// after the duration, as real profiles have. Every call may throw FileError.
class ProfileRows {
 public:
  explicit ProfileRows(const std::string& path);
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
  bool is_whole() const { return row_.cells.size() >= layout_.width; }
  double time_us() const { return time_us_; }

  /// On the lines that were not read as runs.
  std::vector<Diagnostic> notes() const { return skipped_.notes(); }

 private:
  std::string_view reason_to_skip() const;
  void read_time();

  LineReader lines_;
  Layout layout_;
  Splitter splitter_;
  SkippedLines skipped_;
  Column name_;
  Column type_;
  Column task_type_;
  Column duration_;
  Row row_;
  double time_us_ = 0;
};

}  // namespace shapewright::inspection
