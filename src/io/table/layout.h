#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/table/cell.h"
#include "io/table/line_reader.h"

namespace shapewright {

/// How a file of separated cells is laid out.
struct Layout {
  char separator = ',';
  DecimalMark mark = DecimalMark::kPoint;
  /// Empty if there is no header.
  std::vector<std::string> names;
  std::size_t width = 0;
  /// Where the header starts or, without one, the data. The lines before it are a title.
  std::int64_t first_line = 1;
};

/// Reads the first lines under each separator, and takes the one that explains most of them.
/// `expected` are names that the header is likely to hold.
Layout find_layout(LineReader& lines, std::span<const std::string> expected);

}  // namespace shapewright
