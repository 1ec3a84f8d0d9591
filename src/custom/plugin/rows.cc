#include "custom/plugin/rows.h"

#include <algorithm>

namespace shapewright::custom {

bool is_small(const Point& point) {
  constexpr std::int64_t kLargest = 1 << 10;
  constexpr std::int64_t kLargestProduct = 1 << 24;
  std::int64_t product = 1;
  return std::ranges::all_of(point, [&](std::int64_t size) {
    product *= std::clamp<std::int64_t>(std::abs(size), 1, kLargest);
    return std::abs(size) <= kLargest && product <= kLargestProduct;
  });
}

const Row* first_miss(Expr formula, std::span<const Row> rows) {
  Evaluator evaluate(formula);
  for (const Row& row : rows) {
    const std::int64_t value = evaluate(*row.at);
    if (value == program::kUndefined ? is_small(*row.at) : value != row.value) return &row;
  }
  return nullptr;
}

}  // namespace shapewright::custom
