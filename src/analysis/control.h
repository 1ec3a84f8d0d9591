#pragma once

#include <optional>

#include "analysis/analysis.h"

// What an analysis says of the nodes that run subgraphs.

namespace shapewright {

/// When an If takes its then_branch. Empty unless the input sizes alone decide it.
std::optional<Condition> branch_condition(const Analysis& analysis, const Node& node);

/// The most times that a Loop, Scan or SequenceMap runs its body, in the input symbols.
std::optional<Expr> most_trips(const Analysis& analysis, const Node& node);

}  // namespace shapewright
