// What the host tells the kernel.
#pragma once

#include <cstdint>

// The kernel's function has the name broadcast_add.
namespace broadcast {

constexpr int32_t kMostAxes = 25;
constexpr int32_t kBlockBytes = 32;

// alpha or beta.
struct Factor {
  float value;
  float high;     // Its first 12 bits, whose product with a float16 is exact in float32.
  int32_t whole;  // For int32 tensors.
};

struct Operand {
  int64_t size;
  int64_t strides[kMostAxes];  // 0 where it is broadcast.
  Factor factor;
};

}  // namespace broadcast

// The axes are those of z, with neighbours merged where they broadcast alike. A tile is a piece of
// the axis `cut` with all the axes after it, so it is contiguous in x, in y and in z.
struct BroadcastAddTilingData {
  int64_t size;
  int64_t dims[broadcast::kMostAxes];
  int64_t pieces;  // Of the axis `cut`.
  int64_t tiles;
  int32_t rank;
  int32_t cut;
  int32_t slice;     // Elements of z in one step along `cut`.
  int32_t capacity;  // Elements in a buffer.
  broadcast::Operand x;
  broadcast::Operand y;
};
