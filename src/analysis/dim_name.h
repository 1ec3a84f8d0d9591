#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/expr.h"

// The names that models and users give to dims.

namespace shapewright {

/// Whether it could be a Python variable. Any non-ASCII character counts as a letter.
bool is_identifier(std::string_view text);
/// The nearest identifier: "p2o.Dim.0" gives "p2o_Dim_0".
std::string to_identifier(std::string_view text);
/// Whether it says only "some size", as "?" and "None" do, so that two of them are unrelated.
bool is_placeholder(std::string_view text);

/// The identifiers in a formula such as "past + seq"; empty if the text is not one.
std::optional<std::vector<std::string>> names_in_formula(std::string_view text);
std::optional<Expr> parse_formula(std::string_view text,
                                  const std::function<Expr(std::string_view name)>& lookup);

}  // namespace shapewright
