#pragma once

#include <optional>

#include "analysis/pass.h"

namespace shapewright {

/// The first node whose requirements a pass could not all state, as a warning. Without one, the
/// model runs at every size that meets the constraints.
std::optional<Diagnostic> find_gap(const PassResult& pass);

}  // namespace shapewright
