#include "graph/constants.h"

namespace shapewright {
namespace {

using ConstantVisitor = std::function<void(const Constant&)>;

void visit_constants(const Graph& graph, const ConstantVisitor& visit);

void visit_constants(std::span<const Attribute> attributes, const ConstantVisitor& visit) {
  for (const Attribute& attribute : attributes) {
    if (attribute.tensor) visit(*attribute.tensor);
    if (attribute.graph) visit_constants(*attribute.graph, visit);
  }
}

void visit_constants(const Graph& graph, const ConstantVisitor& visit) {
  for (const Initializer& initializer : graph.initializers) visit(initializer.constant);
  for (const Node& node : graph.nodes) visit_constants(node.attributes, visit);
}

}  // namespace

void for_each_constant(const Module& module, const ConstantVisitor& visit) {
  visit_constants(module.graph, visit);
  for (const Function& function : module.functions) {
    visit_constants(function.defaults, visit);
    visit_constants(function.body, visit);
  }
}

}  // namespace shapewright
