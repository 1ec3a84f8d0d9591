#pragma once

#include <cstdint>

struct SqrtTiling {
  int32_t count;
  int32_t crash;
  int32_t recurse;
  int32_t loop;
  int32_t overrun;
};
