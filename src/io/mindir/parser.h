#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/graph.h"
#include "io/mindir/item.h"

// A MindIR file as it stands, with the differences between its two encodings taken out.

namespace shapewright::mindir {

struct NamedItem {
  std::string_view name;
  Item item;
};

struct FileNode {
  std::string_view output;
  /// An operator, or "REF::" and the name of a primitive, a graph or a node.
  std::string_view op;
  /// Such as "Default/head-Dense/MatMul-op0".
  std::string_view scope;
  std::vector<std::string_view> inputs;
  std::vector<NamedItem> attributes;
  /// What MindSpore inferred when it exported the model.
  Item stored{.kind = Item::Kind::kOther};
};

struct FileGraph {
  std::string_view name;
  std::vector<NamedItem> inputs;
  std::vector<NamedItem> weights;
  std::vector<FileNode> nodes;
  std::vector<std::string_view> outputs;
};

struct Primitive {
  std::string_view op;
  std::vector<NamedItem> attributes;
};

struct File {
  FileGraph graph;
  std::unordered_map<std::string_view, FileGraph> functions;
  std::unordered_map<std::string_view, Primitive> primitives;
  bool has_external_data = false;
};

/// Parses the module's bytes without touching bulk weights. Throws onnx::WireError, InvalidModel.
File parse_file(const Module& module);

}  // namespace shapewright::mindir
