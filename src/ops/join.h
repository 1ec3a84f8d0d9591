#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "ops/op_context.h"

// Merging what two paths through a graph give.

namespace shapewright {

using Path = std::function<std::vector<Value>()>;

/// Runs the path that `condition` picks, or both, each under its own facts, and sets the node's
/// outputs to the merged results.
void run_either(OpContext& op, Condition condition, const Path& if_true, const Path& if_false);

/// One value that is `a` where `condition` holds and `b` elsewhere.
Value join(OpContext& op, Condition condition, const Value& a, const Value& b);

/// The sequence without its list of items: only what they share.
Sequence summarise(OpContext& op, const Sequence& sequence);
/// Keeps of a summary's item shape what also holds for the items of `other`.
void share_items(OpContext& op, Sequence& summary, const Sequence& other);
Sequence sequence_of(std::vector<Value> items);
Value sequence_value(DType dtype, Sequence sequence);

}  // namespace shapewright
