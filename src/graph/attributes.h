#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "graph/graph.h"

// Reads a node's attributes. One that stands for an attribute of a function's caller counts as
// absent.

namespace shapewright {

std::int64_t int_attribute(const Node& node, std::string_view name, std::int64_t fallback = 0);
float real_attribute(const Node& node, std::string_view name, float fallback);
std::string_view string_attribute(const Node& node, std::string_view name,
                                  std::string_view fallback = {});
/// Empty if the node lacks it.
const std::vector<std::int64_t>& ints_attribute(const Node& node, std::string_view name);

inline bool has_input(const Node& node, std::size_t index) {
  return index < node.inputs.size() && node.inputs[index] != kNoValue;
}

/// `words` are separated by spaces.
bool is_one_of(std::string_view word, std::string_view words);

}  // namespace shapewright
