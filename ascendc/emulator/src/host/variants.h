#pragma once

#include "host/prototype.h"
#include "host/template_keys.h"

namespace shapewright::emulator::host {

/// `instantiation` is null unless the kernel is a template.
Variant make_variant(const Prototype& op, const Soc& soc, const Combination& combination,
                     uint64_t key, const Instantiation* instantiation);

/// Empty if there is no such kernel.
KernelEntry registered_kernel(const Variant& variant);

}  // namespace shapewright::emulator::host
