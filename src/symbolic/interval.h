#pragma once

#include <cstdint>
#include <span>

#include "base/checked.h"
#include "program/instruction.h"

namespace shapewright::symbolic {

/// A set of integers with both ends included. The extremes of int64 stand for "no bound".
struct Interval {
  std::int64_t lo = kInt64Min;
  std::int64_t hi = kInt64Max;

  bool has_lo() const { return lo != kInt64Min; }
  bool has_hi() const { return hi != kInt64Max; }
  bool is_point() const { return lo == hi && has_lo() && has_hi(); }
  bool contains(std::int64_t x) const { return lo <= x && x <= hi; }
  friend bool operator==(Interval, Interval) = default;
};

Interval operator+(Interval a, Interval b);
Interval operator*(Interval a, Interval b);
Interval intersect(Interval a, Interval b);
Interval hull(Interval a, Interval b);

/// The values an operation can give for operands in these intervals. An interval of reals bounds
/// them by the integers around them.
Interval range_after(program::Opcode op, std::span<const Interval> operands);

}  // namespace shapewright::symbolic
