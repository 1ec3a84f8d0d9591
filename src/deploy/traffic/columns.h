#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "io/table/table.h"
#include "shapewright/traffic.h"

namespace shapewright {

/// A column of the table that gives one size, or all the dims of its shapes.
struct SizeSource {
  std::size_t column = 0;
  std::size_t rank = 1;
  std::optional<std::size_t> dim;
};

struct ColumnChoice {
  std::vector<SizeSource> sources;
  /// One for each size that `sources` give.
  std::vector<TrafficColumn> columns;
  std::optional<std::size_t> count;
  /// On the counts, and on whatever was chosen without being asked for.
  std::vector<Diagnostic> notes;
};

/// Appends the dims of the cell's shape, or its one size. Throws FileError.
void read_shape(const Table& table, std::size_t column, bool commas_list,
                std::vector<std::int64_t>& into);

/// The names to look for in the header.
std::vector<std::string> expected_names(const TrafficOptions& options, const std::string& other);

/// Finds the sizes and counts in a table that stands on its first row. `other` names a column that
/// holds neither, if it is not empty. Throws UsageError and FileError.
ColumnChoice choose_columns(const Table& table, const TrafficOptions& options,
                            const std::string& other);

}  // namespace shapewright
