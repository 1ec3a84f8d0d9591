#include "io/mindir/prune.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "graph/source_op.h"

namespace shapewright::mindir {
namespace {

class Pruner {
 public:
  explicit Pruner(const Module& module) : needed_(module.value_names.size()) {}

  void keep_needed(Graph& graph) {
    for (const Declaration& output : graph.outputs) need(output.value);
    std::vector<Node> kept;
    for (Node& node : std::views::reverse(graph.nodes)) {
      const bool is_requirement = node.domain == kMindSporeDomain && node.op == "Require";
      const auto is_used = [&](ValueId id) { return is_needed(id); };
      if (!is_requirement && std::ranges::none_of(node.outputs, is_used)) continue;
      for (const ValueId id : node.inputs) need(id);
      for (const Attribute& attribute : node.attributes) {
        if (attribute.graph) keep_needed(*attribute.graph);
      }
      kept.push_back(std::move(node));
    }
    std::ranges::reverse(kept);
    graph.nodes = std::move(kept);
    std::erase_if(graph.initializers, [&](const Initializer& i) { return !is_needed(i.value); });
    std::erase_if(graph.claims, [&](const Declaration& claim) { return !is_needed(claim.value); });
  }

 private:
  bool is_needed(ValueId id) const { return needed_[static_cast<std::size_t>(id)]; }

  void need(ValueId id) {
    if (id != kNoValue) needed_[static_cast<std::size_t>(id)] = true;
  }

  std::vector<bool> needed_;
};

void number_nodes(Graph& graph, std::int32_t& count) {
  for (Node& node : graph.nodes) {
    node.id = count++;
    for (const Attribute& attribute : node.attributes) {
      if (attribute.graph) number_nodes(*attribute.graph, count);
    }
  }
}

}  // namespace

void prune(Module& module) {
  Pruner(module).keep_needed(module.graph);
  number_nodes(module.graph, module.node_count);
}

}  // namespace shapewright::mindir
