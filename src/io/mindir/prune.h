#pragma once

#include "graph/graph.h"

namespace shapewright::mindir {

/// Drops the nodes and constants that neither an output nor a requirement needs, and numbers the
/// nodes that are left. A translation makes all that an operator could give, used or not.
void prune(Module& module);

}  // namespace shapewright::mindir
