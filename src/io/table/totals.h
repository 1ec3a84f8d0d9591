#pragma once

#include <cstdint>

#include "io/table/table.h"

// A spreadsheet's row of sums would otherwise pass for one huge row of data.

namespace shapewright {

/// Whether the row's first cell is "Total" or the like, and nothing more.
bool starts_with_total(const Table& table);
/// Whether any cell of the row might label a sum, as "Sum" and "Total (9 rows)" do. Data may have
/// such names too, so check the figures as well.
bool mentions_total(const Table& table);

/// The sum of a column so far.
class ColumnSum {
 public:
  void add(std::int64_t value) {
    sum_ += static_cast<std::uint64_t>(value);
    ++rows_;
  }
  /// Whether this is the sum, of at least so many rows.
  bool equals(std::int64_t value, std::int64_t least_rows = 2) const {
    return static_cast<std::uint64_t>(value) == sum_ && value > 0 && rows_ >= least_rows;
  }

 private:
  std::uint64_t sum_ = 0;
  std::int64_t rows_ = 0;
};

}  // namespace shapewright
