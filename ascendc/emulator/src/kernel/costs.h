#pragma once

// The timeline's constants, in cycles. docs/emulator.md gives their sources.

#include <algorithm>
#include <cstdint>

#include "shapewright/emulator/soc.h"

namespace shapewright::emulator::kernel {

constexpr std::int64_t kBlockBytes = 32;
constexpr std::int64_t kRepeatBytes = 256;

constexpr std::int64_t whole_blocks(std::int64_t bytes) {
  return (bytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
}

constexpr double kIssueCycles = 2;
constexpr double kScalarAccessCycles = 34.0 / 3;
constexpr double kVectorCallCycles = 22;
constexpr double kMemoryBytesPerSecond = 1.6e12;

inline bool is_910b(const Soc& soc) { return soc.architecture == 2201; }

/// With no other core in the way.
inline double copy_in_cycles(const Soc& soc, double bytes) {
  // The 48-core parts were measured on a 910B1, and the 40-core ones on a 910B3.
  return soc.vector_cores == 48 ? std::max(225 + bytes / 90, bytes / 46) : 200 + bytes / 125;
}

inline double copy_out_cycles(double bytes) { return 135 + bytes / 80; }

inline double launch_microseconds(std::size_t cores) {
  return 0.5 + 5.5 * static_cast<double>(cores - 1) / 47;
}

}  // namespace shapewright::emulator::kernel
