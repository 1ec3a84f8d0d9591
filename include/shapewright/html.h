#pragma once

#include <string>

#include "shapewright/check.h"

namespace shapewright {

/// What `check --html` writes: one page, in UTF-8, that loads nothing. It shows the gears, padding
/// and memory if `result` has them.
std::string to_html(const CheckResult& result);

}  // namespace shapewright
