#pragma once

#include <string_view>

#include "target/parsers.h"

namespace shapewright::target {

/// A row of data/mindspore_ops.txt; null if the operator has none.
const Parser* find_mindspore_kernels(std::string_view op);

}  // namespace shapewright::target
