#pragma once

#include <string>

#include "shapewright/check.h"

namespace shapewright {

/// One page, in UTF-8, that loads nothing. It shows the gears, padding and memory if `result` has
/// them.
std::string to_html(const CheckResult& result);
/// What `check --html` writes: the same, with a memory estimate even if there are no gears.
std::string to_html(const Model& model, const CheckOptions& options, const CheckResult& result);

}  // namespace shapewright
