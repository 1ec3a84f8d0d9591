#pragma once

#include <string_view>

#include "ascend/kernel.h"

namespace shapewright::ascend {

/// The CANN release that data/kernels.txt describes.
std::string_view builtin_cann_version();

/// The stores of data/kernels.txt. The AI Core store is empty for a family that it lacks.
Stores builtin_stores(std::string_view family);

/// Fills in, from data/selectors.txt, the dtypes and formats that a store leaves to a function.
void add_selector_facts(std::string_view family, Store& ai_core);

}  // namespace shapewright::ascend
