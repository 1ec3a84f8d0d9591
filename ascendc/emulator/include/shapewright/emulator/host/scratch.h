#pragma once

#include "graph/tensor.h"
#include "shapewright/emulator/host/site.h"

namespace shapewright::emulator::host {

/// At least one vector repeat, and at most a copy of the input.
void guess_scratch(const char* call, const ge::Shape& shape, uint32_t element_bytes, uint32_t& most,
                   uint32_t& least, Site site);

}  // namespace shapewright::emulator::host
