#pragma once

#include <string_view>

#include "graph/graph.h"
#include "io/name_table.h"

namespace shapewright::onnx {

/// Parses a TypeProto that is `depth` levels deep. Dim names are kept in `words`.
DeclaredType parse_type(std::string_view message, int depth, NameTable& words);

}  // namespace shapewright::onnx
