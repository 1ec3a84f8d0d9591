#pragma once

#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace shapewright {

/// A tree of ai.onnx operators that ends in one value, written as `{"Neg", {{"Abs", {&x}}}}`.
struct Pattern {
  /// Any value.
  Pattern() = default;
  /// Any value, which a match stores. A variable that stands twice must meet the same value.
  Pattern(ValueId* variable) : capture(variable) {}
  /// The first output of one of these operators, separated by spaces, with these leading inputs.
  Pattern(std::string_view names, std::vector<Pattern> operands);

  ValueId* capture = nullptr;
  std::string_view ops;
  std::vector<Pattern> inputs;
};

/// Which node makes each value of the main graph and its subgraphs, and whether it is read. It
/// points into the module.
class DefUse {
 public:
  explicit DefUse(const Module& module);

  /// Null for an input or an initializer.
  const Node* producer(ValueId value) const;
  /// How many inputs of nodes and outputs of graphs it is.
  int uses(ValueId value) const;
  /// The pattern's variables are set only if it matches.
  bool matches(ValueId value, const Pattern& pattern) const;

 private:
  struct Entry {
    const Node* producer = nullptr;
    int uses = 0;
  };
  void add(const Graph& graph);
  Entry entry(ValueId value) const;

  std::vector<Entry> entries_;
};

}  // namespace shapewright
