#pragma once

#include <cstdint>
#include <span>

#include "shapewright/memory.h"

namespace shapewright::memory {

/// Throws std::logic_error unless every buffer that takes room is aligned, lies within the arena,
/// and is clear of those live with it. It shares no code with the planners.
void validate(std::span<const Buffer> buffers, std::int64_t arena);

}  // namespace shapewright::memory
