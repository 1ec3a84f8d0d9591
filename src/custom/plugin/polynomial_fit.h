#pragma once

#include <optional>
#include <span>

#include "custom/plugin/rows.h"

namespace shapewright::custom {

/// A polynomial with rational coefficients that gives every row, with at most `degree` of `factors`
/// in a term and `power` of each. Of several, it takes the one of the lowest degree.
std::optional<Expr> fit_polynomial(std::span<const Expr> factors, int degree, int power,
                                   std::span<const Row> rows);

}  // namespace shapewright::custom
