#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "io/onnx/draft.h"

namespace shapewright::transform {

/// Copies a function's body or a subgraph into another graph, with new ids and names for all that
/// it defines.
struct Cloner {
  onnx::Draft& draft;
  /// Goes in front of each name.
  std::string prefix;
  /// What stands for each value in the copy. An entry made beforehand binds an input or an output.
  std::unordered_map<ValueId, ValueId> values;
  /// What the attribute references of a function's body stand for; the first of a name counts.
  std::vector<Attribute> arguments;

  /// A value from outside the body stands for itself.
  ValueId read(ValueId id) const;
  /// Appends the initializers and nodes.
  void append(const Graph& body, Graph& into);

 private:
  ValueId define(ValueId id);
  Graph copy(const Graph& graph);
  Node copy(const Node& node);
};

}  // namespace shapewright::transform
