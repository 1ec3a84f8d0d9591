#pragma once

#include <cstdint>

struct PairAtATimeTilingData {
  int64_t rows;
  int64_t columns;
  int64_t pairs;
};
