#pragma once

#include <cstdint>

// What the attribute `fault` asks the kernel to do.
enum class Fault : int32_t { kNone, kLate, kLeak, kSpin, kCrash, kPrint, kUnscaled };

struct ProbeTiling {
  int64_t length;
  float scale;
  Fault fault;
};
