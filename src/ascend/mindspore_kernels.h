#pragma once

#include <string_view>

#include "ascend/parsers.h"

namespace shapewright::ascend {

/// A row of data/mindspore_ops.txt; null if the operator has none.
const Parser* find_mindspore_kernels(std::string_view op);

}  // namespace shapewright::ascend
