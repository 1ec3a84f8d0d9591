#pragma once

#include "shapewright/infer.h"

namespace shapewright {

/// infer() with more sizes than `options`, which gave `general`. What holds for all sizes is taken
/// from there, so this is one pass unless the sizes are illegal.
InferResult infer_at(const InferResult& general, InferOptions options, const Dims& sizes);

}  // namespace shapewright
