#pragma once

#include <span>
#include <string>
#include <vector>

#include "shapewright/expr.h"
#include "symbolic/scope.h"

namespace shapewright::symbolic {

/// Like to_string, but for people rather than for Python: `broadcast(a, b)` is not spelled out, and
/// f32() is written once around steps that each round.
std::string to_short_string(Expr e);
std::string to_short_string(Condition condition);
std::string to_short_string(const Shape& shape);

/// The defined symbols that printing these formulas leaves as names, each after those it uses.
std::vector<const Atom*> named_definitions(std::span<const Expr> formulas);
std::string definition_name(const Atom* defined);
/// The symbols and defined symbols whose names the formula is printed with, in the order made.
std::vector<const Atom*> names_in(Expr e);

}  // namespace shapewright::symbolic
