// Where pairs lie in the condensed vector.

#include <fmt/core.h>

#include "base/checked.h"
#include "shapewright/pdist.h"

namespace shapewright {

std::int64_t pdist_offset(std::int64_t rows, std::int64_t row) {
  if (row < 0 || row > rows)
    throw UsageError(fmt::format("row {} is not among the {} rows", row, rows));
  if (row == 0) return 0;
  // Row i has rows - 1 - i pairs. One of the two factors is even.
  const std::int64_t ends = checked_add(rows - 1, rows - row);
  return row % 2 == 0 ? checked_mul(row / 2, ends) : checked_mul(row, ends / 2);
}

std::vector<RowRange> split_pairs(std::int64_t rows, std::int64_t most_pairs) {
  if (rows < 0 || most_pairs < 1)
    throw UsageError(
        fmt::format("{} rows cannot be split into parts of {} pairs", rows, most_pairs));
  std::vector<RowRange> ranges;
  for (std::int64_t begin = 0; begin < rows - 1; begin = ranges.back().end) {
    const std::int64_t start = pdist_offset(rows, begin);
    std::int64_t fits = begin + 1;
    for (std::int64_t beyond = rows + 1; beyond - fits > 1;) {
      const std::int64_t middle = fits + (beyond - fits) / 2;
      (pdist_offset(rows, middle) - start <= most_pairs ? fits : beyond) = middle;
    }
    ranges.push_back({begin, fits});
  }
  if (!ranges.empty()) ranges.back().end = rows;
  return ranges;
}

}  // namespace shapewright
