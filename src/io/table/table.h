#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/error.h"
#include "shapewright/progress.h"

namespace shapewright {

/// Reads a text table row by row, however it was saved: CSV, TSV, semicolons, aligned columns,
/// JSON Lines, or one value on each line; in UTF-8, UTF-16 or GBK. Every call may throw FileError,
/// which names the file, the line and the cause.
///
///     Table table(path, {"id", "size"});
///     const std::size_t size = table.column("size");
///     while (table.next()) total += table.whole(size);
class Table {
 public:
  /// "-" is standard input. `expected` names columns that the caller will ask for, which helps to
  /// tell the header from a title above it; they need not be there.
  explicit Table(const std::string& path, const std::vector<std::string>& expected = {},
                 OnProgress on_progress = {});
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  ~Table();

  /// The path, or "standard input".
  const std::string& name() const;
  bool has_header() const;
  /// The names in the header; "1", "2" and so on without one.
  std::span<const std::string> columns() const;
  /// By name, whatever its letter case and spaces.
  std::optional<std::size_t> find(std::string_view name) const;
  /// By name, or else by position from 1. Throws UsageError, which lists the columns.
  std::size_t column(std::string_view name) const;

  /// Moves to the next row of data; false at the end. A table may have no rows.
  bool next();
  /// Where the row starts, from 1.
  std::int64_t line() const;

  /// Without quotes and the spaces around it; empty if the row has no such cell. Valid until
  /// next().
  std::string_view text(std::size_t column) const;
  /// 0 or more. "512.0", "5.12E+02" and "1,024" are whole numbers too.
  std::int64_t whole(std::size_t column) const;
  /// Finite.
  double real(std::size_t column) const;
  /// Empty where real() would throw.
  std::optional<double> try_real(std::size_t column) const;
  /// Appends the dims of "1x3x224x224" or "[1, 3, 224, 224]", or the one of a whole number.
  void shape(std::size_t column, std::vector<std::int64_t>& into) const;

  /// Lists this row in notes() as not being data. `what` is a literal, such as "a total".
  void skip(std::string_view what);
  /// Throws FileError: `"a.csv", line 7: <cause>`.
  [[noreturn]] void fail(std::string_view cause) const;
  /// Notes on the lines so far that held something and were not data, such as a title. Pass them
  /// on to the user after the last row.
  std::vector<Diagnostic> notes() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace shapewright
