#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "graph/types.h"
#include "shapewright/emulator/operator.h"

namespace shapewright::emulator::host {

/// DT_UNDEFINED for an empty name. Throws std::invalid_argument for one that is no dtype.
ge::DataType dtype_named(std::string_view name);
/// Empty for DT_UNDEFINED.
std::string name_of_dtype(int dtype);
/// What a kernel calls it. Empty if a kernel has no name for it.
std::string kernel_type(int dtype);

/// Known or not.
bool is_valid(const Sizes& shape);
bool is_known(const Sizes& shape);
/// Empty if the shape is not known, or the size overflows.
std::optional<size_t> byte_size(const Sizes& shape, std::string_view dtype);

}  // namespace shapewright::emulator::host
