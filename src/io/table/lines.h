#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/descriptor.h"
#include "base/encoding.h"

namespace shapewright {

/// The lines of a file or pipe, as UTF-8 and without their ends. Every call may throw FileError.
class TableLines {
 public:
  /// For one line, or for one row that spans lines.
  static constexpr std::size_t kMostBytes = std::size_t{64} << 20U;

  TableLines(const std::string& path, const std::string& encoding);
  /// The first lines, to judge the file by. Valid until next().
  std::vector<std::string_view> head() const;
  /// Valid until the next call. It is followed by \n, and has spaces in place of NULs.
  std::optional<std::string_view> next();
  /// If `text` is not UTF-8, the message says so too.
  [[noreturn]] void fail(std::int64_t line, std::string cause, std::string_view text = {}) const;

  std::string name;
  std::int64_t number = 0;  ///< Of the last line, from 1.
  std::int64_t bytes_read = 0;

 private:
  void read_chunk();

  Descriptor file_;
  Decoder decoder_;
  std::string bytes_;  // read but not yet decoded
  std::string text_;   // with every line end as \n
  std::size_t position_ = 0;
  bool at_end_ = false;
  bool after_return_ = false;
};

struct TableRow {
  std::int64_t line = 0;
  std::vector<std::string> cells;  ///< Trimmed and unquoted.
  bool starts_quoted = false;
};

/// Gives the next row of a file; false at the end.
using NextRow = std::function<bool(TableRow&)>;

/// Empty if the file is not JSON objects. Each key is added to `keys` when it is first met.
NextRow json_rows(TableLines& lines, std::vector<std::string>& keys);
/// \n if each line is one cell. `expected` are names that the header is likely to hold.
char find_separator(const TableLines& lines, std::span<const std::string> expected);
NextRow csv_rows(TableLines& lines, char separator);

}  // namespace shapewright
