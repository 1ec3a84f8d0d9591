#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/table/cell.h"
#include "io/table/line_reader.h"
#include "shapewright/error.h"

namespace shapewright {

/// The lines that held something but were not read as data.
class SkippedLines {
 public:
  /// `what` is a literal, such as "a comment".
  void add(std::string_view what, std::int64_t line, std::string_view text);
  std::vector<Diagnostic> notes() const;

 private:
  struct Kind {
    std::string_view what;
    std::string first_text;
    std::vector<std::int64_t> first_lines;
    std::int64_t count = 0;
  };
  std::vector<Kind> kinds_;
};

struct Row {
  std::int64_t line = 0;
  /// Trimmed and unquoted.
  std::vector<std::string_view> cells;
};

/// The rows of one format.
struct RowSource {
  virtual ~RowSource() = default;
  /// Gives `row` at least one cell for each column; false at the end.
  virtual bool next(Row& row) = 0;

  std::vector<std::string> columns;
  bool has_header = true;
  DecimalMark mark = DecimalMark::kPoint;
  SkippedLines skipped;
};

/// Also a Markdown code fence. "#N/A" and "#12" are data.
bool is_comment(std::string_view line);

/// Null if the file is not JSON objects. `lines` must outlive the result.
std::unique_ptr<RowSource> open_json(LineReader& lines);
std::unique_ptr<RowSource> open_delimited(LineReader& lines, std::span<const std::string> expected);

}  // namespace shapewright
