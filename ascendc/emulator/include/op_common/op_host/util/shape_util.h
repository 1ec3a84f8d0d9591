#pragma once

#include <string>

#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/tiling_context.h"
#include "graph/utils/type_utils.h"

namespace Ops::Base {

bool IsUnknownRank(const gert::Shape& shape);
void SetUnknownRank(gert::Shape& shape);
/// Whether a dim is -1.
bool IsUnknownShape(const gert::Shape& shape);
void SetUnknownShape(int64_t rank, gert::Shape& shape);
/// The shape itself, or {1} for a scalar.
const gert::Shape& EnsureNotScalar(const gert::Shape& shape);

std::string ToString(const gert::Shape& shape);
std::string ToString(ge::DataType dtype);
std::string ToString(ge::Format format);

}  // namespace Ops::Base
