#include "graph/prune.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace shapewright {
namespace {

bool is_marked(const std::vector<bool>& values, ValueId id) {
  return id != kNoValue && values[static_cast<std::size_t>(id)];
}

void mark_needed(const Graph& graph, std::vector<bool>& values, IsRoot is_root) {
  const auto mark = [&](ValueId id) {
    if (id != kNoValue) values[static_cast<std::size_t>(id)] = true;
  };
  for (const Declaration& output : graph.outputs) mark(output.value);
  for (const Node& node : std::views::reverse(graph.nodes)) {
    if (!is_needed(node, values, is_root)) continue;
    for (const ValueId id : node.inputs) mark(id);
    for (const Attribute& attribute : node.attributes) {
      if (attribute.graph) mark_needed(*attribute.graph, values, is_root);
    }
  }
}

void keep_needed(Graph& graph, const std::vector<bool>& values, IsRoot is_root,
                 std::vector<Node>& removed) {
  for (Node& node : std::exchange(graph.nodes, {})) {
    if (!is_needed(node, values, is_root)) {
      removed.push_back(std::move(node));
      continue;
    }
    for (const Attribute& attribute : std::views::reverse(node.attributes)) {
      if (attribute.graph) keep_needed(*attribute.graph, values, is_root, removed);
    }
    graph.nodes.push_back(std::move(node));
  }
  const auto is_unneeded = [&](const auto& entry) { return !is_marked(values, entry.value); };
  std::erase_if(graph.initializers, is_unneeded);
  std::erase_if(graph.claims, is_unneeded);
}

}  // namespace

std::vector<bool> needed_values(const Module& module, IsRoot is_root) {
  std::vector<bool> values(module.value_names.size());
  mark_needed(module.graph, values, is_root);
  return values;
}

bool is_needed(const Node& node, const std::vector<bool>& values, IsRoot is_root) {
  return std::ranges::any_of(node.outputs, [&](ValueId id) { return is_marked(values, id); }) ||
         (is_root != nullptr && is_root(node));
}

std::vector<Node> prune(Module& module, IsRoot is_root) {
  std::vector<Node> removed;
  keep_needed(module.graph, needed_values(module, is_root), is_root, removed);
  return removed;
}

}  // namespace shapewright
