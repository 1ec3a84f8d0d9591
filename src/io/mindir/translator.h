#pragma once

#include "graph/graph.h"
#include "io/arena.h"
#include "io/mindir/parser.h"

namespace shapewright::mindir {

/// Fills the module's graph. Calls are inlined and tuples taken apart; a branch becomes an If, or a
/// requirement if one side only raises an exception. Throws InvalidModel.
void translate(const File& file, Module& module, Arena& arena);

}  // namespace shapewright::mindir
