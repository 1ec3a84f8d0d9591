#pragma once

#include "shapewright/explain.h"

namespace shapewright {

/// Throws UsageError for a code that is not known, with what can be said of it.
Explanation explain_or_throw(std::string_view code);

}  // namespace shapewright
