#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ops/op_context.h"

// Carrying the contents of small tensors through the operators that only move data.

namespace shapewright {

/// The dims, if they are numbers and the tensor is small enough for its elements to be followed.
std::optional<std::vector<std::int64_t>> listable_dims(const Shape& shape);
/// The same for an output, whose dims it simplifies first.
std::optional<std::vector<std::int64_t>> listable_output(OpContext& op, std::size_t output);
/// Row-major strides.
std::vector<std::int64_t> strides_of(const std::vector<std::int64_t>& dims);
/// Every element of a ramp, in row-major order.
Elements list_ramp(const Ramp& ramp, const std::vector<std::int64_t>& dims);
/// The listed elements of an input, broadcast to `dims`.
Elements broadcast_elements(OpContext& op, std::size_t input,
                            const std::vector<std::int64_t>& dims);

/// How an output reads an input: from `origin`, each output axis walks along one input axis.
struct View {
  struct Walk {
    std::size_t axis = 0;
    Expr step = 1;
  };
  std::vector<Expr> origin;
  std::vector<Walk> walks;

  static View identity(std::size_t rank);
};

/// Gives an output, whose shape has been set, what is known of the contents of input 0.
void view_contents(OpContext& op, std::size_t output, const View& view);
/// The same for an output that holds the elements of input 0 in the same order.
void reshape_contents(OpContext& op);
/// For an output that holds every element of input 0, in any order and any number of times.
void keep_extremes(OpContext& op);

}  // namespace shapewright
