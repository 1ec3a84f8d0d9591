#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Numbers and tables as people read them.

namespace shapewright {

/// "1,234,567".
std::string with_commas(std::int64_t number);
/// "1 node" or "1,234 nodes".
std::string counted(std::int64_t count, std::string_view noun);
/// "12.3%", from 0.123.
std::string as_percent(double ratio);
/// "3x224x224".
std::string sizes_as_text(std::span<const std::int64_t> sizes);

using TextRows = std::vector<std::vector<std::string>>;

/// The first row holds the title and the headings, and the others are indented. The first column
/// is aligned left and the others right.
std::string figure_table(const TextRows& rows);

}  // namespace shapewright
