#include "io/onnx/draft.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/text.h"
#include "io/onnx/wire.h"
#include "io/page_trail.h"
#include "shapewright/error.h"

namespace shapewright::onnx {
namespace {

constexpr Tag kGraphList = 11;  // of AttributeProto

// Keeps copies of the names: comparing one in the file would map the weights around it.
class ByName {
 public:
  std::string_view& operator[](std::string_view name) { return messages_[std::string(name)]; }

 private:
  std::unordered_map<std::string, std::string_view> messages_;
};

// The messages of one graph or function body, by the name of the value that each defines.
struct Messages {
  ByName nodes;
  ByName initializers;
  ByName declarations;
  std::vector<std::string_view> inputs;
};

// Pairs the IR with the bytes that it was read from. The reader may have reordered the nodes.
class Matcher {
 public:
  explicit Matcher(Draft& draft) : draft_(draft), trail_(draft.source()) {}

  void run() {
    Messages main;
    auto function = draft_.module.functions.begin();
    for (Fields field(draft_.module.bytes); field.next();) {
      if (field.tag() == model_proto::kGraph) collect(field.bytes(), main);
      if (field.tag() == model_proto::kFunctions) match_function(field.bytes(), *function++);
    }
    match(main, draft_.module.graph);
    for (const std::string_view name : main.inputs)
      draft_.overridable += main.initializers[name].empty() ? 0 : 1;
  }

 private:
  std::string_view last(std::string_view message, Tag tag) {
    std::string_view found;
    for (Fields field(message); field.next();) {
      trail_.reach(field.position());
      if (field.tag() == tag) found = field.bytes();
    }
    return found;
  }

  static void collect_node(std::string_view message, Messages& into) {
    for (Fields field(message); field.next();) {
      if (field.tag() == node_proto::kOutput) into.nodes[field.bytes()] = message;
    }
  }

  void collect(std::string_view graph, Messages& into) {
    for (Fields field(graph); field.next();) {
      trail_.reach(field.position());
      const Tag tag = field.tag();
      if (tag == graph_proto::kNode) {
        collect_node(field.bytes(), into);
      } else if (tag == graph_proto::kInitializer) {
        into.initializers[last(field.bytes(), tensor_proto::kName)] = field.encoded();
      } else if (tag == graph_proto::kSparseInitializer) {
        const std::string_view values = last(field.bytes(), sparse_tensor_proto::kValues);
        into.initializers[last(values, tensor_proto::kName)] = field.encoded();
      } else if (tag >= graph_proto::kInput && tag <= graph_proto::kValueInfo) {
        const std::string_view name = last(field.bytes(), value_info_proto::kName);
        if (into.declarations[name].empty()) into.declarations[name] = field.bytes();
        if (tag == graph_proto::kInput) into.inputs.push_back(name);
      }
    }
  }

  void match_function(std::string_view message, Function& function) {
    function.body = deep_copy(function.body);
    Messages body;
    auto fallback = function.defaults.begin();
    for (Fields field(message); field.next();) {
      if (field.tag() == function_proto::kNode) collect_node(field.bytes(), body);
      if (field.tag() != function_proto::kAttributeProto) continue;
      if (fallback->graph) fallback->graph = std::make_shared<Graph>(deep_copy(*fallback->graph));
      match_attribute(field.bytes(), *fallback++);
    }
    match(body, function.body);
  }

  void match(Messages& messages, Graph& graph) {
    const Module& module = draft_.module;
    for (const Initializer& initializer : graph.initializers) {
      draft_.initializers[initializer.value] =
          messages.initializers[module.name_of(initializer.value)];
    }
    for (const auto* list : {&graph.inputs, &graph.outputs, &graph.claims}) {
      for (const Declaration& d : *list)
        draft_.declarations.try_emplace(d.value, messages.declarations[module.name_of(d.value)]);
    }
    for (Node& node : graph.nodes) {
      const auto output =
          std::ranges::find_if(node.outputs, [](ValueId id) { return id != kNoValue; });
      // Nothing can need a node without outputs.
      if (output == node.outputs.end()) continue;
      const std::string_view message = messages.nodes[module.name_of(*output)];
      draft_.nodes[node.id] = message;
      trail_.reach(&message.front());
      auto attribute = node.attributes.begin();
      for (Fields field(message); field.next();) {
        if (field.tag() == node_proto::kAttribute) match_attribute(field.bytes(), *attribute++);
      }
    }
  }

  void match_attribute(std::string_view message, Attribute& attribute) {
    using Kind = Attribute::Kind;
    if (attribute.graph) {
      Messages inner;
      for (Fields field(message); field.next();) {
        if (field.tag() != attribute_proto::kGraph) continue;
        attribute.string = field.bytes();
        collect(field.bytes(), inner);
      }
      match(inner, *attribute.graph);
    } else if (attribute.kind == Kind::kTensor || attribute.kind == Kind::kType ||
               attribute.kind == Kind::kOther) {
      // What such graphs read from outside is not known, so nothing could safely be removed.
      if (!last(message, kGraphList).empty()) {
        throw FileError("cannot rewrite a model whose attribute " + quote(attribute.name) +
                        " is a list of graphs");
      }
      attribute.string = message;
    }
  }

  Draft& draft_;
  PageTrail trail_;
};

// The deleter of a snapshot. It carries what a new draft needs and the IR has no place for.
struct Lineage {
  std::shared_ptr<const Module> source;
  std::unordered_map<ValueId, std::string_view> initializers;
  std::unordered_map<ValueId, std::string_view> declarations;
  std::unordered_map<std::int32_t, std::string_view> nodes;

  void operator()(const Module* module) const { delete module; }
};

}  // namespace

Graph deep_copy(const Graph& graph) {
  Graph copy = graph;
  for (Node& node : copy.nodes) {
    for (Attribute& attribute : node.attributes) {
      if (attribute.graph) attribute.graph = std::make_shared<Graph>(deep_copy(*attribute.graph));
    }
  }
  return copy;
}

Draft::Draft(std::shared_ptr<const Module> source)
    : module(*source), storage_(std::make_shared<Storage>(Storage{std::move(source)})) {
  module.storage = storage_;
  module.graph = deep_copy(module.graph);
  if (const auto* lineage = std::get_deleter<Lineage>(storage_->source)) {
    storage_->earlier = std::exchange(storage_->source, lineage->source);
    initializers = lineage->initializers;
    declarations = lineage->declarations;
    nodes = lineage->nodes;
  } else {
    try {
      Matcher(*this).run();
    } catch (const WireError& error) {
      throw FileError(std::string("the model is damaged: ") + error.what());
    }
  }
  claim_names(module.graph);
  module.release_pages();
}

std::shared_ptr<const Module> Draft::snapshot() const {
  auto copy = std::make_unique<Module>(module);
  copy->graph = deep_copy(module.graph);
  Lineage lineage{storage_->source, initializers, declarations, nodes};
  return {copy.release(), std::move(lineage)};
}

std::string_view Draft::keep(std::string text) {
  return storage_->texts.emplace_back(std::move(text));
}

ValueId Draft::add_value(std::string_view name) {
  module.value_names.push_back(claim(value_names_, name));
  return static_cast<ValueId>(module.value_names.size() - 1);
}

void Draft::enrol(Node& node, std::string_view name) {
  node.id = module.node_count++;
  node.name = claim(node_names_, name);
}

std::string_view Draft::claim(Names& names, std::string_view wanted) {
  std::string name(wanted);
  if (const auto taken = names.find(wanted); taken != names.end()) {
    while (names.contains(name)) name = std::string(wanted) + "_" + std::to_string(++taken->second);
  }
  return names.emplace(keep(std::move(name)), 0).first->first;
}

// Outer graphs go first, so the main graph's tensors keep their names.
void Draft::claim_names(Graph& graph) {
  const auto claim_value = [&](ValueId id) {
    if (id == kNoValue) return;
    std::string_view& name = module.value_names[static_cast<std::size_t>(id)];
    name = claim(value_names_, name);
  };
  for (const Declaration& input : graph.inputs) claim_value(input.value);
  for (const Initializer& initializer : graph.initializers) claim_value(initializer.value);
  for (Node& node : graph.nodes) {
    node.name = claim(node_names_, node.name);
    std::ranges::for_each(node.outputs, claim_value);
  }
  for (Node& node : graph.nodes) {
    for (Attribute& attribute : node.attributes) {
      if (attribute.graph) claim_names(*attribute.graph);
    }
  }
}

}  // namespace shapewright::onnx
