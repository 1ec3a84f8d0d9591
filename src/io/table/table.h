#pragma once

#include <deque>
#include <map>

#include "io/table/cell.h"
#include "io/table/lines.h"
#include "shapewright/error.h"
#include "shapewright/table.h"

namespace shapewright {

/// Reads a text table row by row: CSV with any usual separator, JSON Lines, or a value on each
/// line. Every call may throw FileError, which names the file, the line and the cause.
class Table {
 public:
  /// "-" is standard input. `expected` names columns that the caller will ask for, which helps to
  /// tell the header from a title above it; they need not be there.
  Table(const std::string& path, TableOptions options, const std::vector<std::string>& expected);
  Table(const Table&) = delete;

  const std::string& name() const { return lines_.name; }
  const TableOptions& options() const { return options_; }
  std::int64_t bytes_read() const { return lines_.bytes_read; }
  bool has_header() const { return has_header_; }
  /// The line above the header, or else above the first row.
  const std::string& caption() const { return caption_; }
  /// The names in the header; "1", "2" and so on without one.
  std::span<const std::string> columns() const { return columns_; }
  /// By name, whatever its letter case and spaces.
  std::optional<std::size_t> find(std::string_view name) const;
  /// By name, or else by position from 1. Throws UsageError, which lists the columns.
  std::size_t column(std::string_view name) const;
  /// The column's cells in the first rows.
  std::span<const std::string> sample(std::size_t column) const { return samples_[column].cells; }

  /// Moves to the next row of data; false at the end.
  bool next();
  const TableRow& row() const { return row_; }
  /// Some of the rows after this one; all of them, if they are fewer than kAhead.
  const std::deque<TableRow>& ahead() const { return ahead_; }
  static constexpr std::size_t kAhead = 32;
  /// A row with too few or too many cells may have its values under the wrong names.
  void check_width(bool may_be_short = false) const;
  /// Empty if the row has no such cell.
  std::string_view text(std::size_t column) const;
  /// `cell` is the column's, or one of its dims. 0 or more; "512.0" and "5.12E+02" are whole too.
  std::int64_t whole(std::size_t column, std::string_view cell) const;
  /// Empty if it is no number. Fails if the table does not show whether it has thousands.
  std::optional<CellNumber> number(std::size_t column, std::string_view cell, bool is_whole) const;

  /// Lists a row in notes() as not being data. `what` is a literal, such as "a total".
  void skip(std::string_view what, const TableRow& row);
  std::vector<Diagnostic> notes() const;
  [[noreturn]] void fail(std::string cause) const { lines_.fail(row_.line, std::move(cause)); }
  /// Fails with the cell, its column and `problem`, such as "is negative".
  [[noreturn]] void refuse(std::size_t column, std::string_view problem) const;

 private:
  struct Sample {
    std::vector<std::string> cells;
    bool has_bare = false;   // a number such as 512
    bool has_group = false;  // one such as 1,024, and unlike 1,000
    char group = 0;          // the mark in one such as 1,024,000
  };
  void find_header(std::span<const std::string> expected);
  void take_sample(std::size_t column);
  bool is_data(const TableRow& row);

  TableOptions options_;
  TableLines lines_;
  std::vector<std::string> keys_;
  NextRow next_row_;
  char separator_ = 0;  // none for JSON
  bool has_header_ = true;
  bool is_numbered_ = false;  // most rows start with a value
  std::string caption_;
  std::vector<std::string> columns_;
  std::vector<Sample> samples_;
  std::string marks_;  // the decimal marks that the first rows show
  TableRow row_;
  std::deque<TableRow> ahead_;
  std::map<std::string_view, std::pair<TableRow, std::int64_t>> skipped_;  // the first, how many
};

}  // namespace shapewright
