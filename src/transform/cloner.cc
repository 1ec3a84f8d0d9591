#include "transform/cloner.h"

#include <algorithm>
#include <memory>

#include "shapewright/error.h"

namespace shapewright::transform {

ValueId Cloner::read(ValueId id) const {
  const auto found = values.find(id);
  return found == values.end() ? id : found->second;
}

ValueId Cloner::define(ValueId id) {
  if (id == kNoValue || values.contains(id)) return read(id);
  const ValueId made = draft.add_value(prefix + std::string(draft.module.name_of(id)));
  for (auto* table : {&draft.initializers, &draft.declarations}) {
    if (const auto found = table->find(id); found != table->end()) {
      const std::string_view bytes = found->second;
      table->emplace(made, bytes);
    }
  }
  return values[id] = made;
}

void Cloner::append(const Graph& body, Graph& into) {
  for (const Initializer& initializer : body.initializers)
    into.initializers.push_back({define(initializer.value), initializer.constant});
  for (const Node& node : body.nodes) into.nodes.push_back(copy(node));
}

Graph Cloner::copy(const Graph& graph) {
  Graph result{.inputs = graph.inputs, .outputs = graph.outputs};
  for (Declaration& input : result.inputs) input.value = define(input.value);
  append(graph, result);
  for (Declaration& output : result.outputs) output.value = read(output.value);
  if (std::ranges::count(result.outputs, kNoValue, &Declaration::value) > 0)
    throw UsageError("a function's subgraph returns an input that the call leaves out");
  return result;
}

Node Cloner::copy(const Node& node) {
  Node result{.op = node.op, .domain = node.domain, .overload = node.overload};
  draft.enrol(result, prefix + std::string(node.name));
  for (const ValueId id : node.inputs) result.inputs.push_back(read(id));
  for (const ValueId id : node.outputs) result.outputs.push_back(define(id));
  for (const Attribute& attribute : node.attributes) {
    if (attribute.reference.empty()) {
      Attribute& added = result.attributes.emplace_back(attribute);
      if (added.graph) added.graph = std::make_shared<Graph>(copy(*added.graph));
      continue;
    }
    const auto bound = std::ranges::find(arguments, attribute.reference, &Attribute::name);
    if (bound == arguments.end()) continue;
    Attribute& added = result.attributes.emplace_back(*bound);
    added.name = attribute.name;
    // The caller's graph may be used more than once, and reads the caller's values.
    if (added.graph)
      added.graph = std::make_shared<Graph>(Cloner{draft, prefix}.copy(*added.graph));
  }
  return result;
}

}  // namespace shapewright::transform
