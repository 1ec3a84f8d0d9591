#pragma once

#include <span>
#include <vector>

#include "ops/op_table.h"

// Each family's table, from the file of the same name. They are listed by hand because statics that
// register themselves get dropped from static libraries.

namespace shapewright {

namespace onnx_ops {
std::span<const OpRow> attention();
std::span<const OpRow> branch();
std::span<const OpRow> elementwise();
std::span<const OpRow> generator();
std::span<const OpRow> image();
std::span<const OpRow> indexing();
std::span<const OpRow> linear();
std::span<const OpRow> loop();
std::span<const OpRow> normalization();
std::span<const OpRow> quantization();
std::span<const OpRow> rearrange();
std::span<const OpRow> recurrent();
std::span<const OpRow> reduction();
std::span<const OpRow> reshape();
std::span<const OpRow> selection();
std::span<const OpRow> sequence();
std::span<const OpRow> signal();
std::span<const OpRow> slicing();
std::span<const OpRow> text();
std::span<const OpRow> window();
}  // namespace onnx_ops

namespace microsoft_ops {
std::span<const OpRow> attention();
std::span<const OpRow> embedding();
std::span<const OpRow> fused();
std::span<const OpRow> generation();
std::span<const OpRow> quantization();
}  // namespace microsoft_ops

/// The operators of domain "shapewright", written against the public API alone.
std::vector<OpDef> own_ops();

}  // namespace shapewright
