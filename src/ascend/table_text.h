#pragma once

#include <string_view>
#include <vector>

namespace shapewright::ascend {

using TableRow = std::vector<std::string_view>;

/// The words on each line of a table in data/, without comments and blank lines.
std::vector<TableRow> table_rows(std::string_view text);

}  // namespace shapewright::ascend
