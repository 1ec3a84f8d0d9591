#pragma once

#include "ops/op_table.h"

namespace shapewright {

/// NumPy's matmul, with its requirements.
Shape matmul_shape(OpContext& op, const Shape& a, const Shape& b);
/// The product of the matrices in inputs `a` and `b`, after the attributes transA and transB.
Shape gemm_shape(OpContext& op, std::size_t a, std::size_t b);
/// The axis roles of Gemm.
void pad_gemm(padding::Context& pad);

}  // namespace shapewright
