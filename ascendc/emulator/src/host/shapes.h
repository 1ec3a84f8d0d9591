#pragma once

#include "exe_graph/runtime/shape.h"
#include "shapewright/emulator/operator.h"

namespace shapewright::emulator::host {

Sizes dims_of(const gert::Shape& shape);
gert::Shape shape_of(const Sizes& dims);

/// What a shape remembers of how it was filled in.
struct ShapeHistory {
  /// The shape that InferShape is handed for an output.
  static gert::Shape unset();
  static bool is_unset(const gert::Shape& shape) { return shape.is_unset_; }
  /// The SetDim whose dim is still outside the rank, if there is one.
  static const Site* lost_dim(const gert::Shape& shape);
};

}  // namespace shapewright::emulator::host
