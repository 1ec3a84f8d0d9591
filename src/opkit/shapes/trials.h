#pragma once

#include <vector>

#include "opkit/shapes/node_call.h"
#include "symbolic/facts.h"

namespace shapewright::opkit {

/// Whether its shapes and values are all numbers.
bool is_fixed(const NodeCall& node);

/// The call at a few sizes within the symbols' ranges, the least first. They can show that a rule
/// is wrong, and what the dtypes are; no shape is ever concluded from them.
std::vector<NodeCall> trials_of(const NodeCall& node, symbolic::Facts& facts);

/// The call as a graph with dynamic shapes makes it: with -1 for the dims that vary.
NodeCall with_unknown_dims(NodeCall node);

}  // namespace shapewright::opkit
