#include "report/figures.h"

#include <algorithm>

#include <fmt/format.h>

namespace shapewright {
namespace {

// On a terminal. Nearly all that takes three bytes of UTF-8 in a name is Chinese, and twice as
// wide.
std::size_t width_of(std::string_view text) {
  std::size_t width = 0;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x80 || byte >= 0xC0) width += byte >= 0xE3 ? 2 : 1;
  }
  return width;
}

}  // namespace

std::string with_commas(std::int64_t number) {
  std::string text = std::to_string(number);
  const std::size_t sign = number < 0 ? 1 : 0;
  for (std::size_t end = text.size(); end > sign + 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string as_percent(double ratio) { return fmt::format("{:.1f}%", 100 * ratio); }

std::string sizes_as_text(std::span<const std::int64_t> sizes) {
  return fmt::format("{}", fmt::join(sizes, "x"));
}

std::string figure_table(const TextRows& rows) {
  TextRows indented = rows;
  for (std::size_t i = 1; i < rows.size(); ++i) indented[i].at(0).insert(0, "  ");
  std::vector<std::size_t> widths;
  for (const auto& row : indented) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string text;
  for (const auto& row : indented) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string gap(widths[i] - width_of(row[i]), ' ');
      text += i == 0 ? row[i] + gap : "  " + gap + row[i];
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace shapewright
