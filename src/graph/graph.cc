#include "graph/graph.h"

#include "base/interrupt.h"

namespace shapewright {

const Attribute* Node::attribute(std::string_view attribute_name) const {
  for (const Attribute& candidate : attributes) {
    if (candidate.name == attribute_name) return &candidate;
  }
  return nullptr;
}

std::optional<std::int64_t> opset_version(std::span<const OpsetImport> opsets,
                                          std::string_view domain) {
  std::optional<std::int64_t> version;
  for (const OpsetImport& opset : opsets) {
    if (opset.domain == domain) version = opset.version;
  }
  return version;
}

void for_each_node(const Graph& graph, const std::function<void(const Node&)>& visit) {
  for (const Node& node : graph.nodes) {
    check_interrupt();
    visit(node);
    for (const Attribute& attribute : node.attributes) {
      if (attribute.graph) for_each_node(*attribute.graph, visit);
    }
  }
}

}  // namespace shapewright
