#pragma once

#include <map>
#include <string_view>
#include <utility>

#include "graph/graph.h"
#include "io/onnx/rope.h"

// DeclaredDim::valid, which ONNX has no field for. It is kept in the model's metadata, as in
// "shapewright.range.input_ids.1": "1..512". An axis with a record, if only "0..", also stays tied
// to the others of its name.

namespace shapewright::onnx {

/// Gives the inputs of the main graph their ranges. Throws WireError and InvalidModel.
void read_valid_sizes(Module& module);

/// By an input's name and axis.
using AxisRanges = std::map<std::pair<std::string_view, std::size_t>, ValidSizes>;

/// Adds the metadata in the module's bytes to a ModelProto, with the ranges as they now stand, or
/// as `narrower` has them.
void write_metadata(const Module& module, Rope& model, AxisRanges narrower = {});

}  // namespace shapewright::onnx
