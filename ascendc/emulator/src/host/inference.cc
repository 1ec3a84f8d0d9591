#include <algorithm>
#include <stdexcept>

#include "host/dtypes.h"
#include "host/node.h"
#include "host/shapes.h"

namespace shapewright::emulator::host {
namespace {

using Candidates = std::vector<const Combination*>;

bool has_unknown_rank(const Sizes& shape) { return shape == Sizes{ge::UNKNOWN_DIM_NUM}; }

bool is_sized(const Slot& slot) { return is_known(slot.tensor.shape); }

/// "x float16, y int32"
std::string dtypes_of(const std::vector<Slot>& slots) {
  std::vector<std::string> parts;
  for (const Slot& slot : slots) {
    if (!slot.tensor.dtype.empty()) parts.push_back(slot.tensor.name + " " + slot.tensor.dtype);
  }
  return join(parts);
}

std::string list_combinations(const Prototype& op) {
  constexpr size_t kMostShown = 12;
  std::vector<std::string> all;
  for (const Combination& combination : op.combinations) {
    std::vector<std::string> names;
    for (const int dtype : combination.dtypes) names.push_back(name_of_dtype(dtype));
    const std::string text = "(" + join(names) + ")";
    if (std::find(all.begin(), all.end(), text) == all.end()) all.push_back(text);
    if (all.size() > kMostShown) {
      all.back() = "and more";
      break;
    }
  }
  return "its inputs and outputs can be " + join(all);
}

/// Keeps the combinations that suit these tensors. False, changing nothing, if none does.
bool narrow(Node& node, const std::vector<Slot>& slots, Candidates& candidates) {
  if (candidates.empty()) return true;
  Candidates left = candidates;
  for (const Slot& slot : slots) {
    if (slot.tensor.dtype.empty()) continue;
    const int dtype = dtype_named(slot.tensor.dtype);
    std::erase_if(left, [&](const Combination* c) { return c->dtypes[slot.port] != dtype; });
  }
  if (left.empty()) return false;
  candidates = left;
  node.combination = *std::max_element(
      left.begin(), left.end(), [](auto* a, auto* b) { return a->plainness() < b->plainness(); });
  return true;
}

void call_infer_dtype(Node& node) {
  const auto& callback = node.op.callbacks.infer_dtype;
  if (callback.function == nullptr) return;
  for (const Slot& input : node.inputs) {
    if (input.tensor.dtype.empty()) return;
  }
  node.show_tensors(false);
  for (Slot& output : node.outputs) Node::set_dtype(output.view, ge::DT_UNDEFINED);
  gert::InferDataTypeContext context(&node);
  const auto call = [&] { return callback.function(&context); };
  if (!run_callback("InferDataType", callback.site, "infer-failed", call, node.findings)) return;
  for (Slot& output : node.outputs) {
    const ge::DataType dtype = output.view.GetDataType();
    const std::string name = name_of_dtype(dtype);
    const std::string said = "InferDataType makes " + output.tensor.name + " " + name;
    if (name.empty() || name == output.tensor.dtype) continue;
    if (ge::GetSizeByDataType(dtype) < 0 && dtype != ge::DT_STRING) {
      node.findings.push_back(error("bad-inference", callback.site, said + ", which is no dtype"));
    } else if (output.tensor.dtype.empty()) {
      output.tensor.dtype = name;
    } else {
      node.findings.push_back(warning("bad-inference", callback.site,
                                      said + ", but the caller's is " + output.tensor.dtype,
                                      "a single call uses the caller's; a graph would not"));
    }
  }
}

void infer_dtypes(Node& node) {
  Candidates candidates;
  for (const Combination& combination : node.op.combinations) candidates.push_back(&combination);
  if (!narrow(node, node.inputs, candidates) || !narrow(node, node.outputs, candidates)) {
    const std::string outputs = dtypes_of(node.outputs);
    node.findings.push_back(error("unsupported-dtype", node.op.site,
                                  node.op.description.name + " does not take " +
                                      dtypes_of(node.inputs) +
                                      (outputs.empty() ? "" : " with " + outputs),
                                  list_combinations(node.op)));
    return;
  }
  call_infer_dtype(node);
  if (!narrow(node, node.outputs, candidates)) {
    node.findings.push_back(error("bad-inference", node.op.callbacks.infer_dtype.site,
                                  "InferDataType gives " + dtypes_of(node.outputs) + " for " +
                                      dtypes_of(node.inputs) + ", which the OpDef does not list",
                                  list_combinations(node.op)));
    return;
  }
  for (Slot& output : node.outputs) {
    if (candidates.empty() || !output.tensor.dtype.empty()) continue;
    const int first = candidates[0]->dtypes[output.port];
    const auto agrees = [&](const Combination* c) { return c->dtypes[output.port] == first; };
    if (std::all_of(candidates.begin(), candidates.end(), agrees)) {
      output.tensor.dtype = name_of_dtype(first);
    }
  }
}

/// What a callback left in `shape`. Empty, with a finding, if it is unusable.
std::optional<Sizes> read_result(Node& node, const Slot& output, const gert::Shape& shape,
                                 const std::string& callback, Site site) {
  const std::string& name = output.tensor.name;
  Sizes dims = dims_of(shape);
  const bool is_unset = ShapeHistory::is_unset(shape);
  if (const Site* lost = ShapeHistory::lost_dim(shape)) {
    node.findings.push_back(error("shape-misuse", *lost,
                                  "SetDim does not make room for its dim, so " + name +
                                      " ends up with the shape " + to_text(dims),
                                  "call SetDimNum first, or use AppendDim"));
    // With a rank of its own, the shape may be what was meant.
    node.findings.back().is_error = is_unset;
    if (is_unset) return std::nullopt;
  }
  if (is_unset) {
    if (node.op.ports[output.port].presence != ops::OPTIONAL) {
      node.findings.push_back(warning("bad-inference", site,
                                      callback + " leaves the shape of " + name + " unset",
                                      "assign to it, or call SetDimNum; SetScalar for a scalar"));
    }
    return std::nullopt;
  }
  if (!is_valid(dims)) {
    node.findings.push_back(error("bad-inference", site,
                                  callback + " gives " + name + " the shape " + to_text(dims),
                                  "an unknown dim is -1, and -2 stands alone for an unknown rank: "
                                  "test for them before doing arithmetic"));
    return std::nullopt;
  }
  return dims;
}

/// Adds what inference knows to what the caller gave.
void merge_shape(Node& node, Slot& output, const Sizes& inferred, Site site) {
  Sizes& given = output.tensor.shape;
  if (has_unknown_rank(given)) given = inferred;
  if (has_unknown_rank(inferred)) return;
  const auto agree = [](int64_t a, int64_t b) { return a == b || a < 0 || b < 0; };
  if (std::equal(given.begin(), given.end(), inferred.begin(), inferred.end(), agree)) {
    for (size_t i = 0; i < given.size(); ++i) given[i] = std::max(given[i], inferred[i]);
    return;
  }
  node.findings.push_back(warning("bad-inference", site,
                                  "the shape of " + output.tensor.name + " is inferred as " +
                                      to_text(inferred) + ", but the caller's is " + to_text(given),
                                  "a single call uses the caller's; a graph would not"));
}

void follow_shapes(Node& node) {
  for (Slot& output : node.outputs) {
    const PortDefinition& port = node.op.ports[output.port];
    const size_t instance =
        &output - node.outputs.data() - node.places[output.port].GetInstanceStart();
    size_t seen = 0;
    for (const Slot& input : node.inputs) {
      if (input.tensor.name == port.shape_leader && seen++ == instance) {
        merge_shape(node, output, input.tensor.shape, port.site);
      }
    }
  }
}

void infer_shapes(Node& node) {
  const auto& callback = node.op.callbacks.infer_shape;
  if (callback.function == nullptr) return follow_shapes(node);
  node.show_tensors(false);
  for (Slot& output : node.outputs) output.inferred_shape = ShapeHistory::unset();
  gert::InferShapeContext context(&node);
  const auto call = [&] { return callback.function(&context); };
  if (!run_callback("InferShape", callback.site, "infer-failed", call, node.findings)) return;
  for (Slot& output : node.outputs) {
    if (auto dims = read_result(node, output, output.inferred_shape, "InferShape", callback.site)) {
      merge_shape(node, output, *dims, callback.site);
    }
  }
}

bool is_range(const ShapeRange& range) {
  const auto is_ordered = [](int64_t least, int64_t most) { return most == -1 || least <= most; };
  return range.min.size() <= gert::Shape::kMaxDimNum &&
         std::equal(range.min.begin(), range.min.end(), range.max.begin(), range.max.end(),
                    is_ordered);
}

/// One for each output, with the shape {-2} at both ends where nothing is known.
std::vector<ShapeRange> call_infer_range(Node& node, const std::vector<ShapeRange>& inputs) {
  const auto& callback = node.op.callbacks.infer_range;
  const Sizes unknown = {ge::UNKNOWN_DIM_NUM};
  std::vector<ShapeRange> ranges(node.outputs.size(), {unknown, unknown});
  node.show_tensors(false);
  for (size_t i = 0; i < inputs.size(); ++i) {
    Node::show_range(node.inputs[i], shape_of(inputs[i].min), shape_of(inputs[i].max));
  }
  for (Slot& output : node.outputs) {
    Node::show_range(output, ShapeHistory::unset(), ShapeHistory::unset());
  }
  gert::InferShapeRangeContext context(&node);
  const auto call = [&] { return callback.function(&context); };
  const char* const name = "InferShapeRange";
  if (!run_callback(name, callback.site, "infer-failed", call, node.findings)) return ranges;
  for (size_t i = 0; i < ranges.size(); ++i) {
    const Slot& output = node.outputs[i];
    const auto read = [&](const gert::Shape* end) {
      return read_result(node, output, end != nullptr ? *end : ShapeHistory::unset(), name,
                         callback.site);
    };
    const std::optional<Sizes> least = read(output.shape_range.GetMin());
    const std::optional<Sizes> most = least ? read(output.shape_range.GetMax()) : std::nullopt;
    if (!most) continue;
    ranges[i] = {*least, *most};
    if (is_range(ranges[i])) continue;
    node.findings.push_back(error("bad-inference", callback.site,
                                  "InferShapeRange lets " + output.tensor.name + " run from " +
                                      to_text(*least) + " to " + to_text(*most)));
  }
  return ranges;
}

/// An output whose size depends on the data gets room for the top of its range.
void bound_outputs(Node& node) {
  if (node.op.callbacks.infer_range.function == nullptr ||
      std::all_of(node.outputs.begin(), node.outputs.end(), is_sized)) {
    return;
  }
  std::vector<ShapeRange> inputs;
  for (const Slot& input : node.inputs) inputs.push_back({input.tensor.shape, input.tensor.shape});
  const std::vector<ShapeRange> ranges = call_infer_range(node, inputs);
  for (size_t i = 0; i < ranges.size(); ++i) {
    if (is_sized(node.outputs[i]) || !is_known(ranges[i].max)) continue;
    node.outputs[i].tensor.shape = ranges[i].max;
    node.outputs[i].is_upper_bound = true;
  }
}

/// Takes out the optional outputs that neither the caller nor InferShape gave a shape.
void drop_absent_outputs(Node& node) {
  std::erase_if(node.outputs, [&](const Slot& output) {
    return node.op.ports[output.port].presence == ops::OPTIONAL &&
           has_unknown_rank(output.tensor.shape);
  });
  size_t start = 0;
  for (size_t port = node.op.input_count(); port < node.places.size(); ++port) {
    size_t count = 0;
    for (const Slot& output : node.outputs) count += output.port == port ? 1 : 0;
    node.places[port] = {start, count};
    start += count;
  }
}

}  // namespace

void settle_outputs(Node& node) {
  for (const Slot& input : node.inputs) {
    const Tensor& tensor = input.tensor;
    if (!tensor.dtype.empty() && byte_size(tensor.shape, tensor.dtype)) continue;
    throw std::invalid_argument("tiling needs a dtype and a shape of a known size for " +
                                tensor.name + ", not " + tensor.dtype + to_text(tensor.shape));
  }
  if (has_error(node.findings)) return;
  infer_dtypes(node);
  if (has_error(node.findings)) return;
  const bool is_all_given = std::all_of(node.outputs.begin(), node.outputs.end(), is_sized);
  infer_shapes(node);
  // A single call never runs InferShape, so there a faulty one stops nothing.
  if (is_all_given) {
    for (Finding& finding : node.findings) finding.is_error = false;
  }
  if (!has_error(node.findings)) bound_outputs(node);
  if (has_error(node.findings)) return;
  drop_absent_outputs(node);
  for (const Slot& output : node.outputs) {
    const Tensor& tensor = output.tensor;
    const Site site = node.op.ports[output.port].site;
    if (tensor.dtype.empty()) {
      node.findings.push_back(error("bad-inference", site,
                                    "the inputs do not decide the dtype of " + tensor.name,
                                    "set it in an InferDataType, or give it with the call"));
    } else if (!byte_size(tensor.shape, tensor.dtype)) {
      node.findings.push_back(error(
          "bad-inference", site,
          "the size of " + tensor.name + " is not known: its shape is " + to_text(tensor.shape),
          "set it in an InferShape or an InferShapeRange, or give it with the call"));
    }
  }
}

}  // namespace shapewright::emulator::host

namespace shapewright::emulator {

Inference infer(const Call& call) {
  host::Node node(call);
  if (host::has_error(node.findings)) return {{}, node.findings};
  host::infer_dtypes(node);
  host::infer_shapes(node);
  Inference result{{}, node.findings};
  for (const host::Slot& output : node.outputs) result.outputs.push_back(output.tensor);
  return result;
}

RangeInference infer_ranges(const Call& call, const std::vector<ShapeRange>& inputs) {
  host::Node node(call);
  if (host::has_error(node.findings)) return {{}, node.findings};
  if (!node.op.description.has_infer_range) {
    throw std::invalid_argument(call.op + " has no InferShapeRange");
  }
  if (inputs.size() != call.inputs.size() ||
      !std::all_of(inputs.begin(), inputs.end(), host::is_range)) {
    throw std::invalid_argument("each input needs a range whose ends have one rank, in order");
  }
  std::vector<ShapeRange> in_declared_order;
  for (const host::Slot& input : node.inputs) in_declared_order.push_back(inputs[input.given_at]);
  host::infer_dtypes(node);
  std::vector<ShapeRange> outputs = host::call_infer_range(node, in_declared_order);
  return {std::move(outputs), node.findings};
}

}  // namespace shapewright::emulator
