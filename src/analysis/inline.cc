#include "analysis/inline.h"

#include <algorithm>
#include <deque>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "analysis/pass.h"

namespace shapewright {
namespace {

constexpr std::int64_t kMostCopiedNodes = 200'000;

/// Keeps the original's names and bytes alive, beside the new names.
struct Storage {
  std::shared_ptr<const Module> original;
  std::deque<std::string> names;
};

/// One call, or the main graph, whose values keep their ids and names.
struct Call {
  std::string prefix;
  std::unordered_map<ValueId, ValueId> values;
  /// The caller's, then the defaults.
  std::vector<Attribute> attributes;
};

class Inliner {
 public:
  explicit Inliner(const std::shared_ptr<const Module>& original)
      : original_(*original),
        storage_(std::make_shared<Storage>(original)),
        module_(std::make_shared<Module>(*original)) {
    for (const Function& function : original_.functions) {
      functions_[{function.domain, function.name, function.overload}] = &function;
      for (const OpsetImport& opset : function.opsets) {
        if (!opset_version(module_->opsets, opset.domain)) module_->opsets.push_back(opset);
      }
    }
  }

  std::shared_ptr<const Module> run() && {
    Call main;
    module_->graph = copy(original_.graph, main);
    module_->storage = storage_;
    return std::move(module_);
  }

 private:
  std::string_view name_in(const Call& call, std::string_view name) {
    if (call.prefix.empty()) return name;
    return storage_->names.emplace_back(call.prefix + std::string(name));
  }

  ValueId value_in(Call& call, ValueId id) {
    if (call.prefix.empty() || id == kNoValue) return id;
    const auto [entry, is_new] =
        call.values.try_emplace(id, static_cast<ValueId>(module_->value_names.size()));
    if (is_new) module_->value_names.push_back(name_in(call, original_.name_of(id)));
    return entry->second;
  }

  Graph copy(const Graph& graph, Call& call) {
    Graph result{.inputs = graph.inputs};
    for (Declaration& input : result.inputs) input.value = value_in(call, input.value);
    append(graph, call, result);
    for (const Declaration& output : graph.outputs) {
      // A parameter that the caller left out is not a value of the new graph.
      const ValueId id = value_in(call, output.value);
      if (id != kNoValue) result.outputs.push_back({id, output.type});
    }
    return result;
  }

  void append(const Graph& graph, Call& call, Graph& into) {
    for (const Initializer& initializer : graph.initializers)
      into.initializers.push_back({value_in(call, initializer.value), initializer.constant});
    for (const Node& original : graph.nodes) {
      Node node = copy(original, call);
      const auto found = functions_.find({node.domain, node.op, node.overload});
      if (found != functions_.end() && copied_ < kMostCopiedNodes) {
        expand(std::move(node), *found->second, into);
      } else {
        into.nodes.push_back(std::move(node));
      }
    }
  }

  Node copy(const Node& original, Call& call) {
    Node node{.id = original.id,
              .name = name_in(call, original.name),
              .op = original.op,
              .domain = original.domain,
              .overload = original.overload};
    if (!call.prefix.empty()) {
      node.id = module_->node_count++;
      ++copied_;
    }
    for (const ValueId id : original.inputs) node.inputs.push_back(value_in(call, id));
    for (const ValueId id : original.outputs) node.outputs.push_back(value_in(call, id));
    for (const Attribute& attribute : original.attributes) {
      if (attribute.reference.empty()) {
        Attribute& added = node.attributes.emplace_back(attribute);
        if (attribute.graph) added.graph = std::make_shared<Graph>(copy(*attribute.graph, call));
        continue;
      }
      const auto bound = std::ranges::find(call.attributes, attribute.reference, &Attribute::name);
      if (bound != call.attributes.end())
        node.attributes.emplace_back(*bound).name = attribute.name;
    }
    return node;
  }

  void expand(Node node, const Function& function, Graph& into) {
    const Graph& body = function.body;
    Call call{.prefix = std::string(node.name) + "/", .attributes = std::move(node.attributes)};
    call.attributes.insert(call.attributes.end(), function.defaults.begin(),
                           function.defaults.end());
    for (std::size_t i = 0; i < body.inputs.size(); ++i)
      call.values[body.inputs[i].value] = i < node.inputs.size() ? node.inputs[i] : kNoValue;
    // An output that is also an input, or is listed twice, needs a node of its own.
    std::vector<std::size_t> passed_on;
    for (std::size_t o = 0; o < std::min(node.outputs.size(), body.outputs.size()); ++o) {
      if (node.outputs[o] == kNoValue) continue;
      if (!call.values.emplace(body.outputs[o].value, node.outputs[o]).second)
        passed_on.push_back(o);
    }
    append(body, call, into);
    for (const std::size_t o : passed_on) {
      into.nodes.push_back({.id = module_->node_count++,
                            .name = node.name,
                            .op = "Identity",
                            .inputs = {value_in(call, body.outputs[o].value)},
                            .outputs = {node.outputs[o]}});
    }
  }

  const Module& original_;
  std::shared_ptr<Storage> storage_;
  std::shared_ptr<Module> module_;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, const Function*>
      functions_;
  std::int64_t copied_ = 0;
};

}  // namespace

std::shared_ptr<const Analysis> inline_functions(std::shared_ptr<const Analysis> analysis) {
  if (std::ranges::count(analysis->visits, Visit::kCalled) == 0) return analysis;
  const Graph& graph = analysis->module->graph;
  std::vector<Value> inputs;
  for (const Declaration& input : graph.inputs) inputs.push_back(analysis->value(input.value));
  const PassResult pass = run_pass(Inliner(analysis->module).run(), analysis->scope,
                                   std::move(inputs), Registry(), nullptr);

  // The first pass may have had the user's own operators, so outside functions its word stands.
  auto inlined = std::make_shared<Analysis>(*pass.analysis);
  inlined->custom_ops = analysis->custom_ops;
  for_each_node(graph, [&](const Node& node) {
    if (analysis->visit(node) == Visit::kInferred)
      inlined->visits[static_cast<std::size_t>(node.id)] = Visit::kInferred;
    for (const ValueId id : node.outputs) {
      if (id != kNoValue) inlined->values[static_cast<std::size_t>(id)] = analysis->value(id);
    }
  });
  return inlined;
}

}  // namespace shapewright
