#include "io/mindir/translator.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "graph/invalid_model.h"
#include "graph/prune.h"
#include "graph/source_op.h"
#include "io/mindir/builder.h"
#include "io/mindir/results.h"
#include "io/mindir/writes.h"

namespace shapewright::mindir {
namespace {

using Kind = Item::Kind;

constexpr std::string_view kReference = "REF::";
constexpr std::size_t kDeepestCall = 30;
// Graphs that call graphs multiply the work. Beyond this, calls get their stored shapes.
constexpr std::int64_t kMostInlinedWork = 2'000'000;

// Names start with that of their graph.
std::string_view plain_name(std::string_view name, const FileGraph& graph) {
  const bool has_prefix = name.size() > graph.name.size() + 1 && name.starts_with(graph.name) &&
                          name[graph.name.size()] == ':';
  return has_prefix ? name.substr(graph.name.size() + 1) : name;
}

class Translator {
 public:
  Translator(const File& file, Module& module, Arena& arena)
      : file_(file), module_(module), out_(module, arena) {
    note_constants(file.graph);
    for (const auto& entry : file.functions) note_constants(entry.second);
  }

  void run() {
    const FileGraph& graph = file_.graph;
    Items inputs;
    for (const NamedItem& input : graph.inputs)
      inputs.push_back(declare(std::string(plain_name(input.name, graph)), input.item));
    const Item result = run_graph(graph, inputs);
    writes_.note_read(result);
    out_.begin("Return", "Return");
    for (Item output : leaves_of(result)) {
      output = out_.cast(output, DType::kUnknown);
      // A write in place may have changed any tensor, through a view that is not followed.
      if (writes_.is_unsound()) {
        Items sources{output};
        sources.insert(sources.end(), writes_.written().begin(), writes_.written().end());
        output.value = out_.helper("mindspore::Opaque", sources).value;
      }
      module_.graph.outputs.push_back({out_.value_of(output), {.dtype = output.dtype}});
    }
    if (module_.graph.outputs.empty()) throw InvalidModel("it gives no tensor");
  }

 private:
  struct Frame {
    const FileGraph* graph;
    std::unordered_map<std::string_view, Item> items;
  };

  // A constant is written once, in whichever graph uses it first.
  void note_constants(const FileGraph& graph) {
    for (const FileNode& node : graph.nodes) {
      if (node.op == "Constant" && !node.attributes.empty())
        constants_.emplace(node.output, &node.attributes[0].item);
    }
  }

  Item declare(const std::string& name, const Item& type) {
    if (type.is_none() || type.kind == Kind::kMonad) return type;
    if (type.is_tuple()) {
      Items items;
      for (const Item& child : type.items())
        items.push_back(declare(name + "_" + std::to_string(items.size()), child));
      return Item::group(std::move(items));
    }
    Item input = type;
    input.kind = Kind::kTensor;
    input.value = out_.new_value(name.empty() ? "input" : name);
    module_.graph.inputs.push_back({input.value, declared_type(input)});
    return input;
  }

  // A graph may also read the values of those that called it.
  Item look_up(std::string_view name) const {
    for (const Frame& frame : std::views::reverse(frames_)) {
      if (const auto found = frame.items.find(name); found != frame.items.end())
        return found->second;
    }
    if (const auto found = constants_.find(name); found != constants_.end()) return *found->second;
    if (file_.functions.contains(name) || name == file_.graph.name)
      return {.kind = Kind::kClosure, .text = name};
    throw InvalidModel("it refers to " + quote(name) + ", which it does not define");
  }

  Item run_graph(const FileGraph& graph, const Items& arguments) {
    std::unordered_map<std::string_view, Item> items;
    for (std::size_t i = 0; i < arguments.size(); ++i) items[graph.inputs[i].name] = arguments[i];
    for (const auto& [name, weight] : graph.weights) {
      if (!weight.constant) throw InvalidModel("the weight " + quote(name) + " has no valid shape");
      Item& item = items[name] = weight;
      if (item.text.empty()) item.text = plain_name(name, graph);
    }
    frames_.push_back({&graph, std::move(items)});
    for (const FileNode& node : graph.nodes) {
      Item result = run_node(node);
      frames_.back().items[node.output] = std::move(result);
    }
    Items outputs;
    for (const std::string_view name : graph.outputs) outputs.push_back(look_up(name));
    frames_.pop_back();
    return outputs.size() == 1 ? outputs[0] : Item::group(std::move(outputs));
  }

  const Primitive* primitive_of(const FileNode& node) const {
    if (!node.op.starts_with(kReference)) return nullptr;
    const auto found = file_.primitives.find(node.op.substr(kReference.size()));
    return found == file_.primitives.end() ? nullptr : &found->second;
  }

  Item run_node(const FileNode& node) {
    const Primitive* primitive = primitive_of(node);
    Call call{.op = primitive != nullptr ? primitive->op : node.op,
              .attributes = primitive != nullptr ? primitive->attributes : node.attributes,
              .stored = node.stored};
    for (const std::string_view name : node.inputs) {
      call.inputs.push_back(look_up(name));
      if (frames_.size() > 1) work_ += 1 + call.inputs.back().descendants;
    }
    if (frames_.size() > 1) work_ += 1 + node.stored.descendants;
    if (call.op == "Constant") return node.attributes.empty() ? Item() : node.attributes[0].item;
    if (call.op == "UpdateState") return {.kind = Kind::kMonad};
    if (call.op == "Partial") return partial(call.inputs);
    if (call.op == "Switch" && call.inputs.size() == 3 && !call.stored.is_tensor())
      return Item::group(call.inputs, Kind::kSwitch);
    if (primitive == nullptr && call.op.starts_with(kReference)) return run_call(node, call);

    const bool has_monad = std::ranges::count(call.inputs, Kind::kMonad, &Item::kind) > 0;
    if (has_monad && call.op != "Depend" && call.op != "MakeTuple")
      std::erase_if(call.inputs, [](const Item& item) { return item.kind == Kind::kMonad; });
    out_.begin(call.op, node.scope);
    Item result = translate_call(out_, call);
    writes_.note(call, result, out_.place.graph != &module_.graph);
    return result;
  }

  static Item partial(const Items& inputs) {
    if (inputs.empty() || inputs[0].kind != Kind::kClosure) return {.kind = Kind::kOther};
    Items bound(inputs[0].items().begin(), inputs[0].items().end());
    bound.insert(bound.end(), inputs.begin() + 1, inputs.end());
    Item closure = Item::group(std::move(bound), Kind::kClosure);
    closure.text = inputs[0].text;
    return closure;
  }

  Item run_call(const FileNode& node, Call& call) {
    const Item callee = look_up(call.op.substr(kReference.size()));
    // The file gives a call no scope of its own.
    const std::string_view name = plain_name(node.output, *frames_.back().graph);
    Graph* const graph = out_.place.graph;
    try {
      return apply(callee, call.inputs, name);
    } catch (const Untranslatable&) {
      out_.place.graph = graph;
      call.op = "Call";
      add_captured(callee, call.inputs);
      out_.begin(call.op, name);
      return stored_results(out_, call);
    }
  }

  static void add_captured(const Item& callee, Items& inputs) {
    for (const Item& item : callee.items()) {
      inputs.push_back(item);
      if (!item.is_tuple()) add_captured(item, inputs);
    }
  }

  Item apply(const Item& callee, const Items& arguments, std::string_view name) {
    if (callee.kind == Kind::kSwitch) return branch(callee.items(), arguments, name);
    const auto function = file_.functions.find(callee.text);
    expect(callee.kind == Kind::kClosure && function != file_.functions.end());
    const FileGraph& graph = function->second;
    Items all(callee.items().begin(), callee.items().end());
    all.insert(all.end(), arguments.begin(), arguments.end());
    work_ += 1 + std::ssize(all) + std::ssize(graph.weights);
    // A loop is a graph that calls itself.
    expect(all.size() == graph.inputs.size() && frames_.size() < kDeepestCall &&
           work_ < kMostInlinedWork && std::ranges::count(frames_, &graph, &Frame::graph) == 0);
    return run_graph(graph, all);
  }

  bool raises(const Item& callee) const {
    const auto function = file_.functions.find(callee.text);
    return function != file_.functions.end() &&
           std::ranges::any_of(function->second.nodes, [&](const FileNode& node) {
             const Primitive* primitive = primitive_of(node);
             return (primitive != nullptr ? primitive->op : node.op) == "raise";
           });
  }

  Item branch(std::span<const Item> parts, const Items& arguments, std::string_view name) {
    const Item& test = parts[0];
    expect(parts[1].kind == Kind::kClosure && parts[2].kind == Kind::kClosure);
    if (test.is_whole()) return apply(parts[test.integer != 0 ? 1 : 2], arguments, name);
    out_.begin("Switch", name);
    const Item condition = out_.cast(test, DType::kBool);
    if (const bool must_hold = raises(parts[2]); must_hold != raises(parts[1])) {
      out_.helper("mindspore::Require", {must_hold ? condition : out_.helper("Not", {condition})});
      return apply(parts[must_hold ? 1 : 2], arguments, name);
    }

    Graph* const outer = out_.place.graph;
    Attributes branches;
    Items results;
    for (const std::string_view side : {"then_branch", "else_branch"}) {
      branches.emplace_back(Attribute{
          .name = side, .kind = Attribute::Kind::kGraph, .graph = std::make_shared<Graph>()});
      Graph& graph = *branches.back().attribute.graph;
      out_.place.graph = &graph;
      results.push_back(apply(parts[branches.size()], arguments, name));
      writes_.note_read(results.back());
      out_.begin("Switch", name);
      for (const Item& leaf : leaves_of(results.back()))
        graph.outputs.push_back({out_.helper("Identity", {leaf}).value});
    }
    out_.place.graph = outer;
    const std::size_t count = branches[0].attribute.graph->outputs.size();
    expect(count == branches[1].attribute.graph->outputs.size());
    out_.begin("Switch", name);
    const Items outputs = out_.node_with_outputs(count, "If", {condition}, branches);
    std::size_t next = 0;
    Item result = merged(results[0], results[1], outputs, next);
    if (outer == &module_.graph) writes_.note_branch(result);
    return result;
  }

  // The outputs of an If, in the form that both branches give.
  Item merged(const Item& a, const Item& b, const Items& outputs, std::size_t& next) {
    if (a.is_tuple()) {
      expect(b.is_tuple() && a.items().size() == b.items().size());
      Items items;
      for (std::size_t i = 0; i < a.items().size(); ++i)
        items.push_back(merged(a.items()[i], b.items()[i], outputs, next));
      return Item::group(std::move(items));
    }
    if (!a.is_tensor() && !a.is_number()) {
      expect(a.kind == b.kind && (a.is_none() || a.kind == Kind::kMonad));
      return a;
    }
    const Item first = out_.cast(a, DType::kUnknown);
    const Item second = out_.cast(b, DType::kUnknown);
    Item output = outputs[next++];
    output.dtype = first.dtype == second.dtype ? first.dtype : DType::kUnknown;
    if (first.dims && second.dims && first.dims->size() == second.dims->size())
      output.dims = Ints(first.dims->size(), -1);
    return output;
  }

  const File& file_;
  Module& module_;
  Builder out_;
  std::unordered_map<std::string_view, const Item*> constants_;
  std::vector<Frame> frames_;
  std::int64_t work_ = 0;
  Writes writes_;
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

void translate(const File& file, Module& module, Arena& arena) {
  module.opsets = {{.version = Builder::kOpset}, {kMindSporeDomain, 1}};
  module.has_external_data = file.has_external_data;
  try {
    Translator(file, module, arena).run();
  } catch (const Untranslatable&) {
    throw InvalidModel("one of its outputs is a constant without a shape");
  }
  // A translation makes all that an operator could give, used or not.
  prune(module,
        [](const Node& node) { return node.domain == kMindSporeDomain && node.op == "Require"; });
  number_nodes(module.graph, module.node_count);
}

}  // namespace shapewright::mindir
