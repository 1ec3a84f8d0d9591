#include "io/table/totals.h"

#include <algorithm>
#include <array>

#include "io/table/cell.h"

namespace shapewright {
namespace {

constexpr auto kLabels =
    std::to_array<std::string_view>({"total", "totals", "subtotal", "grandtotal", "合计", "总计",
                                     "小计", "average", "平均", "平均值"});
constexpr auto kLooseLabels = std::to_array<std::string_view>({"sum", "总和", "求和", "汇总"});

}  // namespace

bool starts_with_total(const Table& table) {
  const std::string_view label = table.text(0);
  // Most rows fail this first test, which is far cheaper.
  if (label.size() < 5 || label.size() > 12 || is_digit(label[0]) ||
      std::string_view("TtSsGgAa\xe5\xe6").find(label[0]) == std::string_view::npos) {
    return false;
  }
  std::string key = name_key(label);
  if (key.ends_with(':')) key.pop_back();
  return std::ranges::count(kLabels, key) > 0;
}

bool mentions_total(const Table& table) {
  for (std::size_t i = 0; i < table.columns().size(); ++i) {
    const std::string key = name_key(table.text(i));
    const auto starts = [&](std::string_view label) { return key.starts_with(label); };
    if (std::ranges::any_of(kLabels, starts) || std::ranges::any_of(kLooseLabels, starts))
      return true;
  }
  return false;
}

}  // namespace shapewright
