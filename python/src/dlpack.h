#pragma once

#include <string_view>

#include "arrays.h"

namespace shapewright::python {

bool has_dlpack(nb::handle value);
/// The elements where they lie, which may be unaligned. Throws UsageError if they are not in host
/// memory, or if they are read-only and `is_written`.
Array from_dlpack(nb::handle value, std::string_view name, bool is_written);

}  // namespace shapewright::python
