#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "program/instruction.h"
#include "shapewright/program.h"

namespace shapewright::program {

/// Everything a ShapeProgram holds that does not change between runs.
struct Listing {
  struct Tensor {
    std::string name;
    /// Its dims are dims[first, first + rank). Equal shapes share them.
    std::uint32_t first = 0;
    std::int32_t rank = -1;
  };
  struct Slot {
    std::uint32_t reg = 0;
    /// It rests on input sizes alone, so if it is undefined, they are at fault.
    bool is_determined = true;
  };
  struct Check {
    Slot slot;
    ShapeProgram::Violation violation;
  };

  std::vector<std::string> symbols;
  std::size_t input_symbol_count = 0;
  std::vector<Instruction> code;
  std::vector<Slot> dims;
  std::vector<Tensor> tensors;
  std::vector<Check> checks;
};

}  // namespace shapewright::program

namespace shapewright {

struct ProgramAccess {
  static ShapeProgram make(std::shared_ptr<const program::Listing> listing) {
    return ShapeProgram(std::move(listing));
  }
};

}  // namespace shapewright
