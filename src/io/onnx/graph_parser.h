#pragma once

#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "io/arena.h"
#include "io/name_table.h"
#include "io/onnx/schema.h"
#include "io/onnx/tensor_parser.h"
#include "io/page_trail.h"

namespace shapewright::onnx {

/// Parses graphs and functions in one pass over the file. A name may be used before it is defined,
/// so each ValueId is left as the name's number in value_names(), for link_module() to bind.
/// Throws WireError and InvalidModel.
class GraphParser {
 public:
  GraphParser(Module& module, Arena& arena, PageTrail& trail);

  /// Adds to `graph`, as protobuf does when a message field is repeated.
  void parse_graph(std::string_view message, int depth, Graph& graph);
  Function parse_function(std::string_view message);
  OpsetImport parse_opset(std::string_view message);

  const NameTable& value_names() const { return values_; }

 private:
  void reserve_nodes(std::string_view message, Graph& graph);
  void parse_node(std::string_view message, int depth, Node& node);
  void parse_attribute(std::string_view message, int depth, Attribute& attribute);
  Declaration parse_declaration(std::string_view message, int depth);
  Initializer to_initializer(NamedConstant tensor);
  std::string_view keep_domain(std::string_view domain);
  std::string_view keep_string(std::string_view text);

  Arena* arena_;
  PageTrail* trail_;
  TensorParser tensors_;
  NameTable values_;
  // Op types, domains, and the names of attributes and dims.
  NameTable words_;
  bool in_function_ = false;
  std::size_t node_count_ = 0;
  // Reused from node to node, so that each list is allocated once, at its final size.
  std::vector<ValueId> inputs_;
  std::vector<ValueId> outputs_;
};

}  // namespace shapewright::onnx
