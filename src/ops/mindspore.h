#pragma once

#include <span>

#include "ops/op_table.h"

namespace shapewright {

/// What the MindIR reader needs beyond ONNX's operators.
std::span<const OpRow> mindspore_ops();

}  // namespace shapewright
