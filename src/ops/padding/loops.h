#pragma once

#include <functional>
#include <vector>

#include "ops/padding/context.h"

// Following padding through subgraphs, and through the sequences that they build.

namespace shapewright::padding {

/// The outputs of a subgraph, with their states, as if `given` held. Empty if it cannot run then.
std::optional<std::vector<Value>> run_subgraph(Context& pad, const Graph& graph,
                                               std::vector<Value> inputs, Condition given = true);

/// Throws Stop unless a flag that steers the graph is the same in both runs.
void require_same_flag(Value& flag, std::string_view otherwise);

/// The state of a sequence that has no items yet.
State no_items();
/// either(), for values that may be such a sequence.
State either_item(Context& pad, const State& a, const State& b);

/// Takes the carried values and gives those of the next trip, followed by its rows.
using LoopBody = std::function<std::vector<Value>(std::vector<Value>)>;

/// Runs `body` until the states of the carried values hold on every trip. They are the node's
/// inputs from `first_input` on, and its first `count` outputs. Gives the last trip's results.
std::vector<Value> settle(Context& pad, std::size_t first_input, std::size_t count,
                          const LoopBody& body);

/// One row for each trip, along a new axis. A row may be anything on the trips that padding adds.
State stacked(Context& pad, const State& row, std::size_t axis, const Shape& shape);

}  // namespace shapewright::padding
