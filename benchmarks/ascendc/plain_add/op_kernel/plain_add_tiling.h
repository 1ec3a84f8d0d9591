#pragma once

#include <cstdint>

struct PlainAddTilingData {
  int64_t size;
  int32_t tile;
  int32_t buffers;
};
