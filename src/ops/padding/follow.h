#pragma once

#include <span>

#include "ops/op_table.h"
#include "ops/padding/runs.h"

namespace shapewright::padding {

/// Gives a state to each output of a node whose shape rule has just run. `values` are all of the
/// module's, and `first_symbol` is the first that the rule may have added to the scope.
void follow_node(Runs& runs, OpContext& op, const AxisRoles& roles, std::span<Value> values,
                 std::size_t first_symbol);

}  // namespace shapewright::padding
