#pragma once

#include <cstdint>
#include <optional>

// What this process may use, a container's limits included.

namespace shapewright {

int usable_processors();
/// Bytes that can be had without the system ending a process; empty if that is not known.
std::optional<std::int64_t> available_memory();
/// Bytes in one core's second-level cache, or a common size.
std::int64_t level2_cache_size();

}  // namespace shapewright
