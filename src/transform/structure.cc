#include "transform/structure.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "analysis/dim_name.h"
#include "analysis/inputs.h"
#include "base/text.h"
#include "graph/prune.h"
#include "transform/cloner.h"

namespace shapewright::transform {
namespace {

using Log = std::vector<Rewrite>;

constexpr std::int64_t kMostInlinedNodes = 1'000'000;

class Inliner {
 public:
  Inliner(Draft& draft, Log& log)
      : draft_(draft), log_(log), most_nodes_(draft.module.node_count + kMostInlinedNodes) {
    for (const Function& function : draft.module.functions)
      functions_[{function.domain, function.name, function.overload}] = &function;
  }

  void expand_calls(Graph& graph) {
    for (Node& node : std::exchange(graph.nodes, {})) {
      const auto found = functions_.find({node.domain, node.op, node.overload});
      if (found != functions_.end()) {
        expand(node, *found->second, graph);
        continue;
      }
      for (const Attribute& attribute : node.attributes) {
        if (attribute.graph) expand_calls(*attribute.graph);
      }
      graph.nodes.push_back(std::move(node));
    }
  }

 private:
  void expand(const Node& call, const Function& function, Graph& into) {
    Module& module = draft_.module;
    if (module.node_count > most_nodes_)
      throw UsageError("inlining the model's functions would add over a million nodes");
    for (const OpsetImport& opset : function.opsets) {
      if (!opset_version(module.opsets, opset.domain)) module.opsets.push_back(opset);
    }
    log_.push_back({"inline-function", std::string(call.name), std::string(call.op)});
    const Graph& body = function.body;
    Cloner cloner{draft_, std::string(call.name) + "/", {}, call.attributes};
    cloner.arguments.insert(cloner.arguments.end(), function.defaults.begin(),
                            function.defaults.end());
    for (std::size_t i = 0; i < body.inputs.size(); ++i)
      cloner.values[body.inputs[i].value] = i < call.inputs.size() ? call.inputs[i] : kNoValue;
    // An output that is also an input, or is listed twice, needs a node of its own.
    std::vector<std::size_t> passed_on;
    for (std::size_t o = 0; o < std::min(call.outputs.size(), body.outputs.size()); ++o) {
      if (call.outputs[o] == kNoValue) continue;
      if (!cloner.values.emplace(body.outputs[o].value, call.outputs[o]).second)
        passed_on.push_back(o);
    }
    Graph copy;
    cloner.append(body, copy);
    for (const std::size_t o : passed_on) {
      copy.nodes.push_back({.op = "Identity",
                            .inputs = {cloner.read(body.outputs[o].value)},
                            .outputs = {call.outputs[o]}});
      draft_.enrol(copy.nodes.back(), call.name);
    }
    expand_calls(copy);
    for (Node& node : copy.nodes) into.nodes.push_back(std::move(node));
  }

  Draft& draft_;
  Log& log_;
  std::int64_t most_nodes_;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, const Function*>
      functions_;
};

// What was declared for the old sizes need not hold for the new.
void forget_sizes(Graph& graph, bool is_main) {
  graph.claims.clear();
  for (std::vector<Declaration>* list : {&graph.inputs, &graph.outputs}) {
    if (is_main && list == &graph.inputs) continue;
    for (Declaration& declaration : *list) {
      if (!declaration.type.dims) continue;
      for (DeclaredDim& dim : *declaration.type.dims) dim.value.reset();
    }
  }
  for (const Node& node : graph.nodes) {
    for (const Attribute& attribute : node.attributes) {
      if (attribute.graph) forget_sizes(*attribute.graph, false);
    }
  }
}

std::vector<DeclaredDim> dims_of(Draft& draft, const Shape& shape) {
  std::vector<DeclaredDim> dims;
  for (const Expr dim : shape) {
    const bool is_named = !dim.is_constant() && dim.is_known();
    dims.push_back({dim.constant(), is_named ? draft.keep(to_string(dim)) : ""});
  }
  return dims;
}

ValueId find_tensor(const Module& module, const std::string& name) {
  std::vector<std::string> names;
  for (const Node& node : module.graph.nodes) {
    for (const ValueId id : node.outputs) {
      if (id == kNoValue) continue;
      if (module.name_of(id) == name) return id;
      names.emplace_back(module.name_of(id));
    }
  }
  if (trim(name) != name) return find_tensor(module, std::string(trim(name)));
  if (to_half_width(name) != name) return find_tensor(module, to_half_width(name));
  std::string message = "--cut-at: no node of the main graph makes a tensor " + quote(name);
  const auto node = std::ranges::find(module.graph.nodes, name, &Node::name);
  if (node != module.graph.nodes.end() && !node->outputs.empty() && node->outputs[0] != kNoValue) {
    message += "; that is a node, whose output is " + quote(module.name_of(node->outputs[0]));
  } else if (const std::optional<std::string> near = closest(name, names)) {
    message += "; did you mean " + quote(*near) + "?";
  }
  throw UsageError(message);
}

}  // namespace

void freeze_initializers(Editor& editor) {
  Draft& draft = editor.edit();
  // Initializers that are not inputs came with IR version 4.
  draft.module.ir_version = std::max<std::int64_t>(draft.module.ir_version, 4);
  if (draft.overridable == 0) return;
  editor.log.push_back({.rule = "freeze-initializers",
                        .detail = std::to_string(draft.overridable) + " are no longer inputs"});
}

void inline_functions(Editor& editor) {
  if (editor.draft().module.functions.empty()) return;
  Draft& draft = editor.edit();
  Inliner(draft, editor.log).expand_calls(draft.module.graph);
  draft.module.functions.clear();
}

void declare_inputs(Editor& editor, const InferResult& inference) {
  Draft& draft = editor.edit();
  Graph& graph = draft.module.graph;
  bool overrides = false;
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    const TensorInfo& input = inference.inputs[i];
    DeclaredType& type = graph.inputs[i].type;
    if (!input.shape || !type.wrappers.empty()) continue;
    std::vector<DeclaredDim> dims = dims_of(draft, *input.shape);
    for (std::size_t k = 0; type.dims && k < dims.size(); ++k)
      dims[k].valid = (*type.dims)[k].valid;
    const auto same = [](const DeclaredDim& a, const DeclaredDim& b) {
      return a.value == b.value && a.name == b.name;
    };
    const auto fits = [](const DeclaredDim& a, const DeclaredDim& b) {
      return a.value.value_or(-1) < 0 || a.value == b.value;
    };
    if (type.dims && std::ranges::equal(*type.dims, dims, same)) continue;
    overrides = overrides || (type.dims && !std::ranges::equal(*type.dims, dims, fits));
    type.dims = dims;
    editor.log.push_back(
        {.rule = "fix-input", .detail = input.name + " is " + to_string(*input.shape)});
  }
  if (overrides) forget_sizes(graph, true);
}

void record_ranges(Editor& editor, const InferOptions& options) {
  Draft& draft = editor.edit();
  symbolic::Scope scope;
  const Inputs inputs = shapewright::declare_inputs(draft.source(), options, scope);
  const std::vector<Value> values = inputs.bound_values();
  std::map<std::string_view, int> uses;
  for (const Declaration& input : draft.module.graph.inputs) {
    for (const DeclaredDim& dim : input.type.dims.value_or(std::vector<DeclaredDim>()))
      if (!is_placeholder(dim.name)) ++uses[dim.name];
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::optional<Shape>& shape =
        (values[i].maybe ? values[i].maybe->content : values[i]).shape;
    std::optional<std::vector<DeclaredDim>>& dims = draft.module.graph.inputs[i].type.dims;
    for (std::size_t k = 0; shape && dims && k < shape->size(); ++k) {
      const Expr dim = (*shape)[k];
      const symbolic::Interval range = symbolic::declared_range(dim);
      const auto& own = draft.source().graph.inputs[i].type.dims;
      const bool was_fixed = dim.is_constant() && own && (*own)[k].value == dim.constant();
      const bool is_bounded =
          range.has_hi() || (range.lo > 0 && inputs.stated_ranges.contains(to_string(dim)));
      // Rewrites also rest on dims of one name being one size.
      if (was_fixed || (!is_bounded && uses[(*dims)[k].name] < 2)) continue;
      const ValidSizes old = (*dims)[k].valid.value_or(ValidSizes());
      const std::int64_t most = std::min(range.hi, old.max.value_or(kInt64Max));
      (*dims)[k].valid = {std::max(is_bounded ? range.lo : 0, old.min),
                          most < kInt64Max ? std::optional(most) : std::nullopt};
    }
  }
}

void declare_outputs(Editor& editor) {
  const InferResult& inference = editor.survey(Sizes::kAlsoEmpty).inference();
  std::vector<Declaration> outputs = editor.draft().module.graph.outputs;
  for (std::size_t o = 0; o < outputs.size(); ++o) {
    const std::optional<Shape>& shape = inference.outputs[o].shape;
    DeclaredType& type = outputs[o].type;
    if (!shape || !type.wrappers.empty()) continue;
    if (!type.dims || type.dims->size() != shape->size()) type.dims.emplace(shape->size());
    for (std::size_t axis = 0; axis < shape->size(); ++axis) {
      if ((*shape)[axis].is_constant()) (*type.dims)[axis] = {(*shape)[axis].constant()};
    }
  }
  editor.edit().module.graph.outputs = std::move(outputs);
}

void cut_at(Editor& editor, std::span<const std::string> names) {
  if (names.empty()) return;
  const Survey& survey = editor.survey();
  const Module& module = editor.draft().module;
  std::vector<Declaration> outputs;
  for (const std::string& name : names) {
    const ValueId id = find_tensor(module, name);
    if (std::ranges::count(outputs, id, &Declaration::value) > 0) continue;
    DeclaredType type{.dtype = survey.dtype(id)};
    if (survey.value(id).kind != ValueKind::kTensor)
      throw UsageError("--cut-at: " + quote(name) + " is not a tensor");
    const std::optional<std::int64_t> rank = survey.rank(id);
    if (type.dtype == DType::kUnknown || !rank) {
      throw UsageError("--cut-at: an output needs a dtype and a rank, and those of " + quote(name) +
                       " are not known; cut earlier, or declare them in value_info");
    }
    type.dims.emplace(static_cast<std::size_t>(*rank));
    outputs.push_back({id, std::move(type)});
    editor.log.push_back(
        {.rule = "cut", .detail = std::string(module.name_of(id)) + " is an output"});
  }
  Graph& graph = editor.edit().module.graph;
  graph.outputs = std::move(outputs);
  std::erase_if(graph.claims, [&](const Declaration& claim) {
    return std::ranges::count(graph.outputs, claim.value, &Declaration::value) > 0;
  });
  prune(editor.edit().module);
  const std::vector<bool> needed = needed_values(module);
  std::erase_if(graph.inputs, [&](const Declaration& input) {
    if (needed[index_of(input.value)]) return false;
    const std::string name(module.name_of(input.value));
    editor.log.push_back({.rule = "cut", .detail = name + " is no longer an input"});
    return true;
  });
}

void remove_unused(Editor& editor) {
  for (const Node& node : prune(editor.edit().module))
    editor.log.push_back({"remove-unused", std::string(node.name), std::string(node.op)});
}

void drop_imports(Editor& editor) {
  Module& module = editor.edit().module;
  std::set<std::string_view> used{""};
  for_each_node(module.graph, [&](const Node& node) { used.insert(node.domain); });
  std::vector<OpsetImport> kept;
  for (const OpsetImport& opset : module.opsets) {
    if (used.erase(opset.domain) > 0) {
      kept.push_back({opset.domain, *opset_version(module.opsets, opset.domain)});
      continue;
    }
    editor.log.push_back({.rule = "drop-opset-import",
                          .detail = std::string(opset.domain.empty() ? "ai.onnx" : opset.domain)});
  }
  if (!kept.empty()) module.opsets = std::move(kept);
}

}  // namespace shapewright::transform
