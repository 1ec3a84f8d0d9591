#pragma once

#include <cstddef>

namespace shapewright::emulator {

/// Inaccessible space on both sides of a GlobalMemory, so that a stray address is still nearest to
/// its own argument, and a stray pointer faults.
constexpr std::size_t kGuardBytes = std::size_t{16} << 20;

}  // namespace shapewright::emulator
