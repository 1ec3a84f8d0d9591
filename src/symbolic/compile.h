#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "program/instruction.h"
#include "shapewright/expr.h"

namespace shapewright::symbolic {

struct Compiled {
  std::vector<program::Instruction> code;
  /// The register that holds each formula.
  std::vector<std::uint32_t> results;
};

/// One program for all the formulas, with what they share computed once. `slot_of` says where a
/// symbol's size is in the sizes given to the program.
Compiled compile(std::span<const Expr> formulas,
                 const std::function<std::int64_t(std::int32_t symbol)>& slot_of);

}  // namespace shapewright::symbolic
