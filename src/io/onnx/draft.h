#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "graph/graph.h"

namespace shapewright::onnx {

/// An ONNX model that can be edited: the IR, and beside it the file's own bytes for all that the IR
/// leaves out, such as weights and doc strings. No two values share a name, nor do two nodes.
///
/// An attribute that was read as a tensor, a type or kOther has its AttributeProto in `string`, and
/// a subgraph its GraphProto, so that these go wherever the attribute is copied.
class Draft {
 public:
  /// Takes a module that was read, or a snapshot. Throws FileError for a model that could not be
  /// written back faithfully.
  explicit Draft(std::shared_ptr<const Module> source);

  /// As it was read.
  const Module& source() const { return *storage_->source; }
  /// The model as it stands, unaffected by later edits.
  std::shared_ptr<const Module> snapshot() const;

  /// Text that lives as long as the draft and its snapshots.
  std::string_view keep(std::string text);
  /// The name gets a suffix if it is taken.
  ValueId add_value(std::string_view name);
  /// Gives the node a new id, and this name or one like it.
  void enrol(Node& node, std::string_view name);

  Module module;
  /// The GraphProto field of each initializer, key included.
  std::unordered_map<ValueId, std::string_view> initializers;
  /// The ValueInfoProto of each value that has one.
  std::unordered_map<ValueId, std::string_view> declarations;
  /// By Node::id: the NodeProto.
  std::unordered_map<std::int32_t, std::string_view> nodes;
  /// How many initializers the main graph also listed as inputs. They no longer are.
  std::size_t overridable = 0;

 private:
  struct Storage {
    std::shared_ptr<const Module> source;
    /// The snapshot that the draft began with, if any.
    std::shared_ptr<const Module> earlier;
    std::deque<std::string> texts;
  };
  /// Each name in use, with the last suffix tried for it.
  using Names = std::unordered_map<std::string_view, std::int64_t>;

  std::string_view claim(Names& names, std::string_view wanted);
  void claim_names(Graph& graph);

  std::shared_ptr<Storage> storage_;
  Names value_names_;
  Names node_names_;
};

/// A copy that shares no subgraph with `graph`.
Graph deep_copy(const Graph& graph);

}  // namespace shapewright::onnx
