#pragma once

#include <optional>
#include <span>

#include "custom/plugin/rows.h"

namespace shapewright::custom {

/// A formula in `x` alone that gives every row: a polynomial or a division by a number, perhaps
/// clamped, perhaps with values of its own at the two least sizes.
std::optional<Expr> fit_curve(Expr x, std::span<const Row> rows);

}  // namespace shapewright::custom
