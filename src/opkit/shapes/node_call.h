#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "opkit/compile/built_operator.h"
#include "ops/custom_op.h"
#include "ops/op_context.h"

namespace shapewright::opkit {

/// A node as a call of its operator, with formulas where the call needs numbers.
struct NodeCall {
  struct Input {
    Shape shape;
    /// For a value-dependent input: its integers, or else its bytes, if either is known.
    std::optional<Elements> integers;
    std::optional<std::string> bytes;
  };

  /// Its inputs have no shapes and no data yet.
  Call call;
  /// One for each of the call's.
  std::vector<Input> inputs;
  /// For each of the node's outputs, its place among the call's.
  std::vector<std::size_t> outputs;
  /// Inputs of the node: one of unknown rank, and one whose values the operator needs and lacks.
  std::optional<std::size_t> unranked;
  std::optional<std::size_t> valueless;
};

/// Checks the node against the operator, and ends the rule if they do not fit.
NodeCall read_node(OpContext& op, const Description& description, const CustomOp& custom);

/// The same text for two calls only if they are the same.
std::string key_of(const NodeCall& node);

}  // namespace shapewright::opkit
