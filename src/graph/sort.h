#pragma once

#include "graph/graph.h"

namespace shapewright {

/// Puts each node of `graph` after those it reads from, directly or through its subgraphs, in
/// linear time. A node moves only to get in front of its first reader, so a sorted graph stays as
/// it is. Throws InvalidModel, naming the nodes on a cycle, if there is one.
void sort_nodes(Graph& graph);

}  // namespace shapewright
