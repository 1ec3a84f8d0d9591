#pragma once

#include <set>
#include <string>

#include "analysis/inputs.h"

namespace shapewright {

/// The labels that the graph bears out, given `inputs` in which each labelled dim is a free symbol.
/// Such a label is a legal size for its dim whenever any is, so it rules out no size of another
/// symbol; and it is the smallest, but for a 1 that broadcasts.
std::set<std::string> confirmed_labels(std::shared_ptr<const Module> module,
                                       const std::shared_ptr<symbolic::Scope>& scope,
                                       const Inputs& inputs, const Registry& registry);

}  // namespace shapewright
