// What a GE model says, whether it came from an .om, an .air or a dump.

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "inspect/readers.h"
#include "inspect/terms.h"

namespace shapewright::inspection {
namespace {

constexpr auto kInputTypes = std::to_array<std::string_view>({"Data", "AippData", "RefData"});
// These have no kernel on any engine.
constexpr auto kStructuralTypes = std::to_array<std::string_view>(
    {"Data", "AippData", "RefData", "Const", "Constant", "FileConstant", "Variable", "NetOutput",
     "PlaceHolder", "End"});

using OpsByName = std::unordered_map<std::string_view, const ge_ir::Op*>;

std::string_view producer_of(std::string_view edge) { return edge.substr(0, edge.rfind(':')); }

StoredShape shape_of(const ge_ir::Ints& dims) {
  if (dims.size() == 1 && dims[0] == -2) return std::nullopt;
  return dims;
}

std::string format_of(const std::string& name) {
  return name == "RESERVED" || name == "FORMAT_RESERVED" ? "" : name;
}

StoredTensor tensor_of(std::string_view name, const std::vector<ge_ir::Port>& ports,
                       std::size_t index) {
  StoredTensor tensor{.name = std::string(name)};
  if (index >= ports.size()) return tensor;
  const ge_ir::Port& port = ports[index];
  tensor.dtype = port.dtype;
  if (port.dtype != DType::kUnknown || !port.dims.empty()) tensor.shape = shape_of(port.dims);
  tensor.format = format_of(port.format);
  tensor.origin_dtype = port.origin_dtype;
  // An origin shape that was never set is an empty list too.
  if (port.origin_dims && (!port.origin_dims->empty() || (tensor.shape && port.dims.empty())))
    tensor.origin_shape = shape_of(*port.origin_dims);
  tensor.origin_format = format_of(port.origin_format);
  tensor.bytes = bytes_of(tensor.dtype, tensor.shape);
  if (port.ranges.size() == 2 * port.dims.size() && std::ranges::count(port.dims, -1) > 0) {
    for (std::size_t i = 0; i < port.ranges.size(); i += 2) {
      Range& range = tensor.ranges.emplace_back(Range{.min = port.ranges[i]});
      if (port.ranges[i + 1] >= 0) range.max = port.ranges[i + 1];
    }
  }
  return tensor;
}

void set_engine(const ge_ir::Op& op, InspectedOp& into) {
  into.library = op.attributes.string("_ge_attr_op_kernel_lib_name");
  if (into.library.empty()) into.library = op.attributes.string("_lxfusion_engine_name");
  const std::optional<std::int64_t> implementation = op.attributes.integer("imply_type");
  if (std::ranges::count(kStructuralTypes, op.type) > 0) {
    into.engine = Engine::kFolded;
  } else if (!into.library.empty()) {
    into.engine = engine_named(into.library);
  } else if (implementation == 1) {
    into.engine = Engine::kAiCore;
  } else if (implementation == 3) {
    into.engine = Engine::kAiCpu;
  }
}

InspectedOp op_of(const ge_ir::Op& op) {
  InspectedOp result{.name = op.name, .type = op.type, .gear = gear_in_name(op.name)};
  const std::string_view original = op.attributes.string("original_type");
  if (op.type == "FrameworkOp" && !original.empty()) result.type = original;
  set_engine(op, result);
  if (const std::string_view label = op.attributes.string("_batch_label");
      label.starts_with("Batch_")) {
    result.gear = parse_integer(label.substr(6));
  }
  if (const ge_ir::Attribute* names = op.attributes.find("_datadump_original_op_names")) {
    result.fused = names->strings;
    std::erase(result.fused, "");
  }
  return result;
}

// The gear of each subgraph under the op that selects one.
std::map<std::string_view, std::int64_t> gears_of_subgraphs(const ge_ir::Model& model) {
  std::map<std::string_view, std::int64_t> gears;
  for (const ge_ir::Graph& graph : model.graphs) {
    const auto own = gears.find(graph.name);
    for (const ge_ir::Op& op : graph.ops) {
      const bool selects = !op.subgraphs.empty() && op.attributes.find("_pred_value_0") != nullptr;
      if (!selects && own == gears.end()) continue;
      std::int64_t index = 0;
      for (const std::string& name : op.subgraphs)
        gears.emplace(name, selects ? index++ : own->second);
    }
  }
  return gears;
}

void add_ops(const ge_ir::Graph& graph, bool is_root, std::optional<std::int64_t> gear,
             InspectResult& result) {
  std::unordered_map<std::string_view, std::size_t> conversions;
  for (const ge_ir::Op& op : graph.ops) {
    InspectedOp& added = result.ops.emplace_back(op_of(op));
    if (!is_root) added.subgraph = graph.name;
    if (!added.gear) added.gear = gear;
    if (!is_inserted(added)) continue;
    conversions.emplace(op.name, result.conversions.size());
    const std::string_view producer = op.edges.empty() ? "" : producer_of(op.edges[0]);
    result.conversions.push_back(
        {result.ops.size() - 1, tensor_of(producer, op.inputs, 0), tensor_of("", op.outputs, 0)});
  }
  for (const ge_ir::Op& op : graph.ops) {
    for (const std::string& edge : op.edges) {
      if (const auto found = conversions.extract(producer_of(edge)))
        result.conversions[found.mapped()].to.name = op.name;
    }
  }
}

std::vector<const ge_ir::Op*> input_ops(const ge_ir::Graph& root) {
  std::vector<const ge_ir::Op*> inputs;
  for (const ge_ir::Op& op : root.ops) {
    if (std::ranges::count(kInputTypes, op.type) > 0 &&
        !contains(op.name, "ascend_mbatch_shape_data")) {
      inputs.push_back(&op);
    }
  }
  const auto index = [](const ge_ir::Op* op) { return op->attributes.integer("index"); };
  if (std::ranges::all_of(inputs, [&](const ge_ir::Op* op) { return index(op).has_value(); }))
    std::ranges::stable_sort(inputs, {}, index);
  return inputs;
}

StoredTensor produced_by(const OpsByName& ops, const std::string& edge) {
  const auto found = ops.find(producer_of(edge));
  const std::int64_t port = parse_integer(edge.substr(edge.rfind(':') + 1)).value_or(-1);
  if (found == ops.end() || port < 0) return {.name = edge};
  return tensor_of(edge, found->second->outputs, static_cast<std::size_t>(port));
}

std::vector<StoredTensor> outputs_of(const ge_ir::Model& model) {
  const ge_ir::Graph& root = model.graphs[0];
  OpsByName ops;
  for (const ge_ir::Op& op : root.ops) ops.emplace(op.name, &op);
  std::vector<StoredTensor> outputs;
  for (const ge_ir::Op& op : root.ops) {
    if (op.type != "NetOutput") continue;
    for (std::size_t i = 0; i < std::max(op.inputs.size(), op.edges.size()); ++i) {
      const std::string edge = i < op.edges.size() ? op.edges[i] : "";
      if (i >= op.inputs.size() && edge.empty()) continue;
      outputs.push_back(i < op.inputs.size() ? tensor_of(edge, op.inputs, i)
                                             : produced_by(ops, edge));
    }
  }
  if (outputs.empty()) {
    for (const std::string& edge : root.outputs) outputs.push_back(produced_by(ops, edge));
  }
  const ge_ir::Attribute* names = model.attributes.find("attr_model_out_nodes_name");
  if (names != nullptr && names->strings.size() == outputs.size()) {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (!names->strings[i].empty()) outputs[i].name = names->strings[i];
    }
  }
  return outputs;
}

// While it optimises, GE cuts a graph into parts whose ends are PlaceHolder and End ops.
void add_ends_of_part(const ge_ir::Graph& root, InspectResult& result) {
  for (const ge_ir::Op& op : root.ops) {
    if (op.type == "PlaceHolder") result.inputs.push_back(tensor_of(op.name, op.outputs, 0));
    if (op.type == "End") result.outputs.push_back(tensor_of(op.name, op.inputs, 0));
  }
  if (result.inputs.empty() && result.outputs.empty()) return;
  result.diagnostics.push_back(
      {"partial-graph", Severity::kNote, "",
       "this is one part of a graph in mid-compilation; its inputs include weights",
       "inspect the dump whose name ends in _Build for the whole model"});
}

void mark_uncompiled(InspectResult& result) {
  // Until shapes are inferred, a port holds GE's defaults, which read as a float32 scalar.
  for (StoredTensor& output : result.outputs) {
    if (output.shape && output.shape->empty()) output = {.name = output.name};
  }
  result.diagnostics.push_back(
      {"no-engines", Severity::kNote, "",
       "the file records no engines: the graph is not compiled yet, or was dumped without details",
       "inspect the .om, or the _Build dump made with DUMP_GE_GRAPH=2"});
}

}  // namespace

InspectResult describe_graph(const ge_ir::Model& model, InspectedKind kind) {
  const ge_ir::Graph& root = model.graphs.at(0);
  InspectResult result{.kind = kind, .name = model.name.empty() ? root.name : model.name};
  const ge_ir::Attributes& facts = model.attributes;
  result.build = {.soc = std::string(facts.string("soc_version")),
                  .atc_version = std::string(facts.string("atc_version")),
                  .command = std::string(facts.string("atc_cmdline")),
                  .models = model.parts,
                  .subgraphs = std::ssize(model.graphs) - 1};
  if (result.build.soc.empty())
    result.build.soc = flag_value(result.build.command, "--soc_version").value_or("");
  // Anywhere else these two are placeholders.
  if (kind == InspectedKind::kOm) {
    result.build.memory_bytes = facts.integer("memory_size");
    result.build.weight_bytes = facts.integer("weight_size");
  }

  const std::map<std::string_view, std::int64_t> gears = gears_of_subgraphs(model);
  std::size_t count = 0;
  for (const ge_ir::Graph& graph : model.graphs) count += graph.ops.size();
  result.ops.reserve(count);
  for (const ge_ir::Graph& graph : model.graphs) {
    const auto gear = gears.find(graph.name);
    add_ops(graph, &graph == &root,
            gear == gears.end() ? std::nullopt : std::optional(gear->second), result);
  }

  const std::vector<const ge_ir::Op*> inputs = input_ops(root);
  for (const ge_ir::Op* op : inputs)
    result.inputs.push_back(tensor_of(op->name, op->outputs.empty() ? op->inputs : op->outputs, 0));
  result.outputs = outputs_of(model);
  add_gears(root, inputs, result);
  if (result.inputs.empty() && result.outputs.empty()) add_ends_of_part(root, result);

  const bool has_engines = std::ranges::any_of(result.ops, [](const InspectedOp& op) {
    return !op.library.empty() || op.engine == Engine::kAiCore || op.engine == Engine::kAiCpu;
  });
  if (!has_engines && kind != InspectedKind::kOm) mark_uncompiled(result);
  return result;
}

}  // namespace shapewright::inspection
