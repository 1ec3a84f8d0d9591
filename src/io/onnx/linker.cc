#include "io/onnx/linker.h"

#include <algorithm>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "base/text.h"
#include "graph/invalid_model.h"
#include "graph/sort.h"

namespace shapewright::onnx {
namespace {

// Positions in a graph other than those of its nodes.
constexpr std::int32_t kInput = -1;
constexpr std::int32_t kInitializer = -2;
constexpr std::int32_t kOutput = std::numeric_limits<std::int32_t>::max();

std::string describe(const Graph& graph, std::int32_t position) {
  if (position == kInput) return "a graph input";
  if (position == kInitializer) return "an initializer";
  if (position == kOutput) return "a graph output";
  return "node " + quote(graph.nodes[static_cast<std::size_t>(position)].name);
}

class Linker {
 public:
  Linker(Module& module, const NameTable& names, Arena& arena)
      : module_(&module), names_(&names), arena_(&arena), bindings_(names.size()) {
    module.value_names.reserve(names.size());
  }

  void link(Graph& graph) {
    const std::size_t outer_bindings = hidden_.size();
    scopes_.push_back({.graph = &graph});
    name_nodes(graph);
    define_values(graph);
    bind_reads(graph);
    bind_claims(graph);
    if (!scopes_.back().is_sorted) sort_nodes(graph);
    scopes_.pop_back();
    for (; hidden_.size() > outer_bindings; hidden_.pop_back()) {
      binding_of(hidden_.back().first) = hidden_.back().second;
    }
  }

  void link(std::vector<Attribute>& attributes) {
    for (Attribute& attribute : attributes) {
      if (attribute.graph) link(*attribute.graph);
    }
  }

  void number(Graph& graph) {
    for (Node& node : graph.nodes) {
      node.id = module_->node_count++;
      number(node.attributes);
    }
  }

  void number(std::vector<Attribute>& attributes) {
    for (Attribute& attribute : attributes) {
      if (attribute.graph) number(*attribute.graph);
    }
  }

 private:
  struct Binding {
    ValueId value = kNoValue;
    std::uint32_t level = 0;  // of its scope, counted from 1
    std::int32_t position = kInput;
  };

  struct Scope {
    const Graph* graph = nullptr;
    std::int32_t position = 0;  // of the node being linked
    bool is_sorted = true;
  };

  Binding& binding_of(ValueId name) { return bindings_[static_cast<std::size_t>(name)]; }
  bool is_local(ValueId name) {
    return name != kNoValue && binding_of(name).level == scopes_.size();
  }

  // ATC counts the main graph's unnamed nodes in file order. Counting on through the other graphs
  // keeps their names apart.
  void name_nodes(Graph& graph) {
    for (Node& node : graph.nodes) {
      if (node.name.empty()) node.name = arena_->copy(fmt::format("{}_{}", node.op, unnamed_++));
    }
  }

  void define_values(Graph& graph) {
    for (Initializer& initializer : graph.initializers) {
      initializer.value = define(initializer.value, kInitializer);
    }
    std::erase_if(graph.inputs, [&](const Declaration& input) { return is_local(input.value); });
    for (Declaration& input : graph.inputs) input.value = define(input.value, kInput);
    std::int32_t position = 0;
    for (Node& node : graph.nodes) {
      for (ValueId& output : node.outputs) {
        if (output != kNoValue) output = define(output, position);
      }
      ++position;
    }
  }

  void bind_reads(Graph& graph) {
    for (Node& node : graph.nodes) {
      for (ValueId& input : node.inputs) {
        if (input != kNoValue) input = read(input);
      }
      link(node.attributes);
      ++scopes_.back().position;
    }
    scopes_.back().position = kOutput;
    for (Declaration& output : graph.outputs) output.value = read(output.value);
  }

  void bind_claims(Graph& graph) {
    std::erase_if(graph.claims, [&](const Declaration& claim) { return !is_local(claim.value); });
    for (Declaration& claim : graph.claims) claim.value = binding_of(claim.value).value;
  }

  ValueId define(ValueId name, std::int32_t position) {
    const Graph& graph = *scopes_.back().graph;
    if (name == kNoValue) throw InvalidModel(describe(graph, position) + " has no name");
    Binding& binding = binding_of(name);
    if (is_local(name)) {
      throw InvalidModel(fmt::format("tensor {} is defined twice, by {} and by {}",
                                     quote((*names_)[name]), describe(graph, binding.position),
                                     describe(graph, position)));
    }
    hidden_.emplace_back(name, binding);
    binding = {static_cast<ValueId>(module_->value_names.size()),
               static_cast<std::uint32_t>(scopes_.size()), position};
    module_->value_names.push_back((*names_)[name]);
    return binding.value;
  }

  ValueId read(ValueId name) {
    if (name == kNoValue) throw InvalidModel("a graph output has no name");
    const Binding& binding = binding_of(name);
    if (binding.value == kNoValue) {
      throw InvalidModel(fmt::format(
          "tensor {}, used by {}, is undefined: no node, input or initializer makes it",
          quote((*names_)[name]), describe(*scopes_.back().graph, scopes_.back().position)));
    }
    Scope& owner = scopes_[binding.level - 1];
    if (binding.position >= owner.position) owner.is_sorted = false;
    return binding.value;
  }

  Module* module_;
  const NameTable* names_;
  Arena* arena_;
  // What each name means here, and what the names of the open scopes meant outside them.
  std::vector<Binding> bindings_;
  std::vector<std::pair<ValueId, Binding>> hidden_;
  std::vector<Scope> scopes_;
  std::int64_t unnamed_ = 0;
};

}  // namespace

void link_module(Module& module, const NameTable& names, Arena& arena) {
  Linker linker(module, names, arena);
  linker.link(module.graph);
  linker.number(module.graph);
  for (Function& function : module.functions) {
    try {
      linker.link(function.body);
      linker.link(function.defaults);
    } catch (const InvalidModel& error) {
      throw InvalidModel(fmt::format("in function {}, {}", quote(function.name), error.what()));
    }
    linker.number(function.body);
    linker.number(function.defaults);
  }
}

}  // namespace shapewright::onnx
