#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "shapewright/op.h"

namespace shapewright {

/// What is known of an Ascend C operator that load_ops() has read, apart from its shape rule.
struct CustomOp {
  struct Port {
    std::string name;
    Arity arity = Arity::kRequired;
    /// Entry k of every port makes combination k.
    std::vector<DType> dtypes;
  };
  /// An ONNX operator that the ONNX plug-in maps to this one.
  struct Origin {
    /// Empty for ai.onnx.
    std::string domain;
    /// Empty if the plug-in computes it, and then taken to be any.
    std::optional<std::int64_t> version;
    std::string name;
  };

  std::string type;
  std::string folder;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  /// From AddConfig: "ascend910b".
  std::vector<std::string> families;
  /// Empty without an ONNX plug-in.
  std::vector<Origin> origins;
  /// The names in the default domain that ATC's own parsers keep, as the plug-in does not list them
  /// there. Those parsers rearrange inputs and attributes in ways that are not known here.
  std::vector<std::string> taken_names;

  /// Whether ATC finds the plug-in for this node: domain, version and name must all be listed.
  bool has_origin(const Node& node, std::int64_t version) const;
};

using CustomOps = std::vector<std::shared_ptr<const CustomOp>>;

/// The operator that a node stands for, in whatever domain; null if there is none. A plug-in's word
/// counts for more than an equal name, and a later operator for more than an earlier one.
const CustomOp* find_custom_op(const CustomOps& ops, const Node& node, std::int64_t version);

/// The port of each of a node's `count` inputs, or outputs; ports.size() for one too many. Empty if
/// the count does not tell, as with two variadic ports.
std::optional<std::vector<std::size_t>> assign_ports(std::span<const CustomOp::Port> ports,
                                                     std::size_t count);

}  // namespace shapewright
