#pragma once

#include <optional>
#include <vector>

#include "analysis/analysis.h"

// What an analysis says of the nodes that run subgraphs.

namespace shapewright {

/// When an If takes its then_branch. Empty unless the input sizes alone decide it.
std::optional<Condition> branch_condition(const Analysis& analysis, const Node& node);

/// The most times that a Loop, Scan or SequenceMap runs its body, in the input symbols.
std::optional<Expr> most_trips(const Analysis& analysis, const Node& node);

/// By ValueId: whether a value may change from one turn of a loop to the next. Of what the analysis
/// says of such a value, only the dtype and rank hold in every turn.
std::vector<bool> varies_by_turn(const Analysis& analysis);

}  // namespace shapewright
