#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "deploy/traffic/columns.h"
#include "deploy/traffic/totals.h"
#include "io/table/table.h"
#include "shapewright/traffic.h"

namespace shapewright {

/// The requests of a traffic file, in order. Every call may throw FileError.
class RequestReader {
 public:
  /// Stands on the first request. `other` names a column that holds no size, if it is not empty.
  /// Throws UsageError for a column that the file does not have.
  RequestReader(const std::string& path, const TrafficOptions& options,
                const std::string& other = {});

  /// False at the end.
  bool next();
  /// One for each column.
  std::span<const std::int64_t> sizes() const { return sizes_; }
  /// How many requests in a row have these sizes; at least 1.
  std::int64_t count() const { return count_; }
  /// Up to and including these.
  std::int64_t requests() const { return requests_; }

  const Table& table() const { return table_; }
  const ColumnChoice& choice() const { return choice_; }
  /// How the file has been read so far.
  std::vector<Diagnostic> notes() const;

 private:
  bool read_row();
  void report(bool is_done);

  Table table_;
  ColumnChoice choice_;
  std::int64_t first_line_ = 0;
  std::optional<RowsAboveTotals> rows_;
  OnProgress on_progress_;
  Progress progress_ = {"reading"};
  std::vector<std::int64_t> dims_;
  std::vector<std::int64_t> sizes_;
  std::int64_t count_ = 1;
  std::int64_t requests_ = 0;
};

}  // namespace shapewright
