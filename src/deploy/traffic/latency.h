#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

#include "io/table/table.h"
#include "shapewright/traffic_report.h"

namespace shapewright {

/// Reads times in the unit that ends the column's name, or else in that of its first cell.
class TimeColumn {
 public:
  TimeColumn(const Table& table, std::size_t column);
  /// Of the table's row. Empty if the cell is no number. Throws FileError.
  std::optional<double> read() const;

 private:
  const Table* table_;
  std::size_t column_;
  double seconds_ = 0;  // in the unit; 0 if nothing gives one
  bool is_named_ = false;
  bool has_points_ = false;  // 1.234 has a fraction
};

/// Summarises latencies in memory that does not grow with their number.
class LatencyHistogram {
 public:
  /// `value` is finite and not negative.
  void add(double value, std::int64_t count);
  /// Empty if nothing was added.
  std::optional<LatencySummary> summary(std::string group) const;

 private:
  struct Bin {
    std::int64_t count = 0;
    double largest = 0;
  };

  std::unordered_map<std::uint32_t, Bin> bins_;
  std::int64_t requests_ = 0;
  double mean_ = 0;
};

/// The rank, from 1, of the value that `percent` in a hundred of `count` values do not exceed.
constexpr std::int64_t nearest_rank(std::int64_t count, std::int64_t percent) {
  return count / 100 * percent + (count % 100 * percent + 99) / 100;
}

}  // namespace shapewright
