#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "shapewright/error.h"

namespace shapewright::rewrite {

/// Whether the node is one that `--avoid QuantizeLinear` turns into float arithmetic.
bool is_quantization(std::string_view op);

/// The operators that the user wants gone, each "Op" or "Op:mode".
class Avoided {
 public:
  /// Throws UsageError.
  explicit Avoided(std::span<const std::string> entries);

  bool covers(const Node& node) const;
  /// A warning for each entry that covers no node of the graph.
  std::vector<Diagnostic> unmatched(const Graph& graph) const;

 private:
  struct Entry {
    std::string op;
    std::string mode;

    bool covers(const Node& node) const;
  };
  std::vector<Entry> entries_;
};

}  // namespace shapewright::rewrite
