#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "io/table/table.h"

namespace shapewright {

/// Reads a table up to the totals at its end, which would otherwise pass for one huge row of data.
class RowsAboveTotals {
 public:
  /// `figures` are the columns of numbers that are used. Throws UsageError.
  RowsAboveTotals(Table& table, std::vector<std::size_t> figures);

  /// Whether the row on which the table stands is data. Once it is not, no later row is. Throws
  /// FileError if it could be either, or if its width is wrong.
  bool is_data();

 private:
  struct Figures {
    long double sum = 0;
    long double least = std::numeric_limits<long double>::infinity();
    long double most = 0;
  };
  struct Signs;

  void add_row();
  bool is_above(std::size_t column, std::string_view cell, bool is_label) const;
  Signs signs_in(const TableRow& row) const;
  bool counts_the_rows() const;
  bool starts_totals() const;

  Table* table_;
  std::vector<std::size_t> figures_;
  std::vector<Figures> above_;
  std::int64_t rows_ = 0;
  bool has_ended_ = false;
};

}  // namespace shapewright
