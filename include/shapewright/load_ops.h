#pragma once

#include <string>

#include "shapewright/op.h"
#include "shapewright/progress.h"

namespace shapewright {

/// Adds the Ascend C operators in a folder with `op_host/`, as `--ops` does. Their host side is
/// compiled, and runs in another process whenever a model needs it.
///
/// Fixed shapes get InferShape's own answer. Formulas come from the shape rules in the folder's
/// op_test.json. Throws FileError if the folder has no operator or does not compile, or if those
/// rules cannot be read.
void load_ops(Registry& registry, const std::string& folder, const OnProgress& on_progress = {});

}  // namespace shapewright
