#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "deploy/gears/search.h"
#include "shapewright/gears.h"

namespace shapewright::gears {

/// Measured times by size, as whole costs. A size measured several times has its median.
class Latencies {
 public:
  struct Row {
    Sizes sizes;
    std::int64_t cost = 0;
  };

  /// `fixed` has the model's sizes that are the same in every gear; rows for others are left out.
  /// Throws FileError, and UsageError if its columns cannot be told.
  Latencies(const GearOptions& options, std::span<const TrafficColumn> columns, const Dims& fixed);

  /// In ascending order of sizes.
  std::span<const Row> rows() const { return rows_; }
  /// The one column in which the rows differ, if there is only one.
  std::optional<std::size_t> line() const { return line_; }
  /// The table's unit of time that one cost stands for.
  double unit() const { return unit_; }
  /// The names of the columns of sizes, and of the one of times.
  const std::vector<std::string>& size_columns() const { return size_columns_; }
  const std::string& time_column() const { return time_column_; }
  /// How the table was read.
  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

  /// Along a line: interpolated, and the first row's before it. Otherwise that of the cheapest row
  /// that holds the sizes. Empty if no row does.
  std::optional<std::int64_t> at(std::span<const std::int64_t> sizes) const;

 private:
  std::vector<Row> rows_;
  std::optional<std::size_t> line_;
  double unit_ = 1;
  std::vector<std::string> size_columns_;
  std::string time_column_;
  std::vector<Diagnostic> diagnostics_;
};

}  // namespace shapewright::gears
