#pragma once

#include <vector>

#include "graph/graph.h"

namespace shapewright {

/// Says whether a node is needed even if none of its outputs is.
using IsRoot = bool (*)(const Node&);

/// By ValueId: whether an output of the model depends on it.
std::vector<bool> needed_values(const Module& module, IsRoot is_root = nullptr);
bool is_needed(const Node& node, const std::vector<bool>& values, IsRoot is_root = nullptr);

/// Removes the nodes, initializers and `value_info` that no output needs, and gives the nodes.
std::vector<Node> prune(Module& module, IsRoot is_root = nullptr);

}  // namespace shapewright
