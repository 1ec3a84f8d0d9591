#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "custom/plugin/evaluator.h"

namespace shapewright::custom {

/// What one dim was at one point.
struct Row {
  const Point* at = nullptr;
  std::int64_t value = 0;
};

using Rows = std::vector<Row>;

/// Whether a point is so small that no likely formula overflows there, even in 32 bits.
bool is_small(const Point& point);

/// The first row at which the formula is wrong, or null. A large point at which it overflows 64
/// bits is passed over, as the operator's own arithmetic has then wrapped.
const Row* first_miss(Expr formula, std::span<const Row> rows);

}  // namespace shapewright::custom
