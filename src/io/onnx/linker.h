#pragma once

#include "graph/graph.h"
#include "io/arena.h"
#include "io/name_table.h"

namespace shapewright::onnx {

/// Finishes a module whose ValueIds are still the numbers of names in `names`: binds each to the
/// definition in scope, then names, sorts and numbers the nodes. Throws InvalidModel.
void link_module(Module& module, const NameTable& names, Arena& arena);

}  // namespace shapewright::onnx
