#include "inspect/compare.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include <fmt/core.h>

#include "ascend/soc.h"
#include "base/text.h"
#include "inspect/terms.h"

namespace shapewright::inspection {
namespace {

// A node that became several ops counts as the last of these that any of them is on.
constexpr auto kFromBestToWorst = std::to_array<Engine>(
    {Engine::kFolded, Engine::kAiCore, Engine::kHost, Engine::kAiCpu, Engine::kUnsupported});

void note(InspectResult& result, Severity severity, std::string code, std::string message,
          std::string hint) {
  result.diagnostics.push_back(
      {std::move(code), severity, "", std::move(message), std::move(hint)});
}

// The file's inputs as --input-shape, for those that the model has too.
std::string input_shape(const Module& module, const InspectResult& file,
                        std::optional<std::size_t> gear) {
  std::unordered_map<std::string_view, const StoredTensor*> named;
  for (const StoredTensor& input : file.inputs) named.emplace(input.name, &input);
  const std::vector<Declaration>& inputs = module.graph.inputs;
  const bool by_position = inputs.size() == file.inputs.size() &&
                           std::ranges::none_of(inputs, [&](const Declaration& input) {
                             return named.contains(module.name_of(input.value));
                           });
  std::string text;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::string_view name = module.name_of(inputs[i].value);
    const auto found = named.find(name);
    if (!by_position && found == named.end()) continue;
    const StoredTensor& input = by_position ? file.inputs[i] : *found->second;
    StoredShape shape = input.origin_shape ? input.origin_shape : input.shape;
    if (gear && *gear < input.gear_shapes.size()) shape = input.gear_shapes[*gear];
    if (!shape || shape->empty()) continue;
    // Where the file leaves a dim open, the model's own size or name for it says more.
    const auto& declared = inputs[i].type.dims;
    const auto is_open = [](std::int64_t dim) { return dim < 0; };
    if (declared && declared->size() == shape->size()) {
      for (std::size_t axis = 0; axis < shape->size(); ++axis) {
        if (is_open((*shape)[axis])) (*shape)[axis] = (*declared)[axis].value.value_or(-1);
      }
    }
    text += name;
    for (std::size_t axis = 0; axis < shape->size(); ++axis)
      text += (axis == 0 ? ':' : ',') + std::to_string((*shape)[axis]);
    text += ';';
  }
  return text;
}

// The gear whose shapes the file's descriptors hold, if its inputs' shapes are known in each.
std::optional<std::size_t> largest_gear(const InspectResult& file) {
  std::optional<std::size_t> largest;
  double most = 0;
  for (std::size_t gear = 0; gear < file.gears.size(); ++gear) {
    double size = 0;
    for (const StoredTensor& input : file.inputs) {
      if (gear < input.gear_shapes.size())
        size += static_cast<double>(bytes_of(DType::kInt8, input.gear_shapes[gear]).value_or(0));
    }
    if (size > most) std::tie(largest, most) = std::tuple(gear, size);
  }
  return largest;
}

// Empty, with a warning, if the model does not run at these sizes.
std::optional<InferResult> infer_at(const SourceModel& model, const InferOptions& options,
                                    InspectResult& result) {
  std::string cause;
  try {
    InferResult inferred = model.infer(options);
    const auto error =
        std::ranges::find(inferred.diagnostics, Severity::kError, &Diagnostic::severity);
    if (error == inferred.diagnostics.end()) return inferred;
    cause = error->message;
  } catch (const UsageError& error) {
    cause = error.what();
  }
  note(result, Severity::kWarning, "input-mismatch",
       fmt::format("the model does not run on the file's inputs {}: {}", quote(options.input_shape),
                   cause),
       "is it the model that the file was made from? If AIPP changed an input, give --input-shape");
  return std::nullopt;
}

// Gives the sizes at which the model stands for the file.
InferOptions compare_interface(const SourceModel& model, const InferOptions& given,
                               InspectResult& result) {
  if (result.inputs.empty() && result.outputs.empty()) return given;
  const bool is_given = !given.input_shape.empty() || !given.dims.empty();
  const std::optional<std::size_t> largest = is_given ? std::nullopt : largest_gear(result);
  InferOptions sizes = given;
  if (!is_given) sizes.input_shape = input_shape(*model.module, result, largest);
  std::optional<InferResult> expected;
  if (!is_given && !sizes.input_shape.empty()) expected = infer_at(model, sizes, result);
  if (!expected) {
    compare_outputs(*model.module, model.infer(given), std::nullopt, result);
    return given;
  }
  compare_outputs(*model.module, *expected, largest, result);
  for (std::size_t gear = 0; largest && gear < result.gears.size(); ++gear) {
    if (gear == *largest) continue;
    InferOptions other = given;
    other.input_shape = input_shape(*model.module, result, gear);
    if (const auto inferred = infer_at(model, other, result)) compare_gear(*inferred, gear, result);
  }
  return sizes;
}

std::string precision_of(const std::string& command) {
  const std::string newer = flag_value(command, "--precision_mode_v2").value_or("");
  if (newer == "origin") return "must_keep_origin_dtype";
  if (newer == "mixed_float16") return "allow_mix_precision";
  if (newer == "mixed_bfloat16") return "allow_mix_precision_bf16";
  if (newer == "cube_fp16in_fp32out") return "force_fp32";
  return flag_value(command, "--precision_mode").value_or("");
}

void score(const CheckResult& predicted, InspectResult& result) {
  struct Actual {
    std::ptrdiff_t rank = -1;
    bool has_own_op = false;
  };
  std::unordered_map<std::string_view, Actual> actual;
  for (const InspectedOp& op : result.ops) {
    const std::ptrdiff_t rank =
        std::ranges::find(kFromBestToWorst, op.engine) - kFromBestToWorst.begin();
    if (op.engine == Engine::kUnknown || is_inserted(op)) continue;
    for (const std::string& node : op.nodes) {
      Actual& entry = actual[node];
      entry.rank = std::max(entry.rank, rank);
      entry.has_own_op = entry.has_own_op || op.nodes.size() == 1 || op.engine == Engine::kFolded;
    }
  }
  PlacementScore& score = result.placement_score.emplace();
  score.target = predicted.target;
  score.nodes = std::ssize(predicted.placement);
  for (const Placement& placement : predicted.placement) {
    const auto found = actual.find(placement.node);
    if (found == actual.end() || placement.engine == Engine::kUnknown) continue;
    // A node that is fused into another's kernel may or may not have any work left.
    if (placement.engine == Engine::kFolded && !found->second.has_own_op) continue;
    ++score.compared;
    const Engine engine = kFromBestToWorst[static_cast<std::size_t>(found->second.rank)];
    if (engine != placement.engine) {
      score.misses.push_back(
          {placement.node, placement.op, placement.engine, placement.confidence, engine});
    }
  }
}

void trace(const Tracer& tracer, InspectResult& result) {
  for (InspectedOp& op : result.ops) {
    if (is_inserted(op)) continue;
    std::unordered_set<std::string> seen;
    const auto add = [&](const std::string& name) {
      for (std::string& node : tracer.nodes_of(name)) {
        if (seen.insert(node).second) op.nodes.push_back(std::move(node));
      }
    };
    for (const std::string& name : op.fused) add(name);
    if (op.nodes.empty()) add(op.name);
  }
}

}  // namespace

Tracer compare(const SourceModel& model, const InspectOptions& options, InspectResult& result) {
  Tracer tracer;
  for_each_node(model.module->graph, [&](const Node& node) { tracer.add(node.name); });
  trace(tracer, result);
  if (!result.ops.empty() &&
      std::ranges::all_of(result.ops, [](const InspectedOp& op) { return op.nodes.empty(); })) {
    note(result, Severity::kWarning, "untraced", "no op in the file is named after a model node",
         "is it the model that the file was made from?");
  }
  const InferOptions sizes = compare_interface(model, options.infer, result);

  const bool soc_is_known = !options.cann.empty() || ascend::find_soc(result.build.soc);
  if (options.soc.empty() && (result.build.soc.empty() || !soc_is_known)) {
    note(result, Severity::kNote, "not-scored",
         result.build.soc.empty()
             ? "the predicted placement is not scored, since the file names no SoC"
             : "the predicted placement is not scored: no tables for " + quote(result.build.soc),
         result.build.soc.empty() ? "give --soc" : "give --cann with your install");
    return tracer;
  }
  score(model.check({.infer = sizes,
                     .soc = options.soc.empty() ? result.build.soc : options.soc,
                     .precision_mode = options.precision_mode.empty()
                                           ? precision_of(result.build.command)
                                           : options.precision_mode,
                     .cann = options.cann}),
        result);
  return tracer;
}

}  // namespace shapewright::inspection
