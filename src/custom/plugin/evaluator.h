#pragma once

#include <cstdint>
#include <vector>

#include "program/instruction.h"
#include "shapewright/expr.h"

namespace shapewright::custom {

/// A number for each symbol of a scope, in its order.
using Point = std::vector<std::int64_t>;

/// One formula, compiled to be tried at many points.
class Evaluator {
 public:
  explicit Evaluator(Expr formula);

  /// program::kUndefined after an overflow or a division by zero.
  std::int64_t operator()(const Point& point);

 private:
  std::vector<program::Instruction> code_;
  std::vector<std::int64_t> registers_;
  std::uint32_t result_ = 0;
};

}  // namespace shapewright::custom
