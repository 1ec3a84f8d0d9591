// What the host's tiling function tells the kernel. Both sides include this file.

#pragma once

#include <cstdint>

// DataCopy moves whole blocks of this many bytes.
constexpr uint32_t kBlockBytes = 32;
// Two buffers for each queue let a core copy one tile while it computes another.
constexpr uint32_t kBufferCount = 2;

// Lengths are in elements.
struct MyOperatorTilingData {
  uint64_t totalLength;
  // Every core takes this many, which is whole blocks...
  uint64_t coreLength;
  // ...and the first few cores one block more.
  uint32_t longerCores;
  // What one buffer holds.
  uint32_t tileLength;
};
