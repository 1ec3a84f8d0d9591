#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "ops/elements.h"
#include "ops/padding/roles.h"

// The roles of operators that read some positions of a tensor.

namespace shapewright::padding {

/// Which position of one axis each output element reads. It has a ramp, an operand or both.
struct Index {
  std::size_t axis = 0;
  /// Over the output's axes.
  std::optional<Ramp> ramp;
  /// The tensor that holds the positions, which may be lost if there is a ramp.
  std::optional<Operand> operand;
  /// The positions come from an input's contents.
  bool from_data = false;
  /// Of the operand, over the output's axes.
  TermPtr term;
};

/// The index that an input holds, whose axes become those of the output from `first_axis` on.
Index index_in(Context& pad, std::size_t input, std::size_t axis, std::size_t first_axis,
               std::size_t output_rank);

/// The axes of `data` that an index names have the role kOwn.
State pick(Context& pad, const Shape& shape, Operand data, std::vector<Index> indices);
/// A view of input 0 whose walks keep the order of the axes.
State viewed(Context& pad, const View& view, const Shape& shape);

}  // namespace shapewright::padding
