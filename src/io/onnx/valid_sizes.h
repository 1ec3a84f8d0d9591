#pragma once

#include <string_view>

#include "graph/graph.h"
#include "io/onnx/rope.h"

// DeclaredDim::valid, which ONNX has no field for. It is kept in the model's metadata, as in
// "shapewright.range.input_ids.1": "1..512".

namespace shapewright::onnx {

/// Gives the inputs of the main graph their ranges. Throws WireError and InvalidModel.
void read_valid_sizes(Module& module);

/// Adds the metadata in the module's bytes to a ModelProto, with the ranges as they now stand.
void write_metadata(const Module& module, Rope& model);

}  // namespace shapewright::onnx
