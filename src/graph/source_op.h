#pragma once

#include <string_view>

#include "graph/graph.h"

// A MindSpore operator is read as one ONNX node that stands for it, and perhaps some helpers. All
// of them have its name, and say in an attribute what they came from.

namespace shapewright {

inline constexpr std::string_view kSourceOpAttribute = "mindspore.op";
/// Holds the few operators that ONNX has no word for.
inline constexpr std::string_view kMindSporeDomain = "mindspore";
/// In that domain: an operator without a rule, whose attributes are the shapes in the file.
inline constexpr std::string_view kStoredOp = "Stored";

/// For the layers that cannot look at the file's bytes.
inline bool is_from_mindspore(const Module& module) {
  return module.ir_version == 0 && opset_version(module.opsets, kMindSporeDomain).has_value();
}

inline bool is_translated(const Node& node) {
  return node.attribute(kSourceOpAttribute) != nullptr;
}

/// The operator as the model's file calls it.
inline std::string_view source_op(const Node& node) {
  const Attribute* source = node.attribute(kSourceOpAttribute);
  return source != nullptr ? source->string : node.op;
}

/// Whether another node stands for the operator that this one came from.
inline bool is_helper(const Node& node) {
  const Attribute* source = node.attribute(kSourceOpAttribute);
  return source != nullptr && source->integer != 0;
}

inline bool uses_stored_shape(const Node& node) {
  return node.domain == kMindSporeDomain && node.op == kStoredOp;
}

}  // namespace shapewright
