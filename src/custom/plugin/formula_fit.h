#pragma once

#include <optional>
#include <span>

#include "custom/plugin/rows.h"

namespace shapewright::custom {

/// A formula in `variables` that gives every row, from the simplest kind that has one. The rows
/// hold a sweep of each variable through `base`.
std::optional<Expr> fit_formula(std::span<const Expr> variables, const Point& base,
                                std::span<const Row> rows);

}  // namespace shapewright::custom
