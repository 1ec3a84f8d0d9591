#include "shapewright/inspect.h"

#include <array>
#include <filesystem>
#include <utility>

#include "base/text.h"
#include "graph/source_op.h"
#include "inspect/compare.h"
#include "inspect/readers.h"
#include "inspect/terms.h"
#include "report/model_access.h"

namespace shapewright {
namespace {

// A source model has no engines of its own; with a SoC, it gets the predicted ones.
void describe_model(const Model& model, const InspectOptions& options, InspectResult& result) {
  InferResult inferred;
  if (options.soc.empty()) {
    inferred = model.infer(options.infer);
    for_each_node(module_of(model)->graph, [&](const Node& node) {
      if (is_helper(node)) return;
      result.ops.push_back({.name = std::string(node.name), .type = std::string(source_op(node))});
    });
    result.diagnostics = inferred.diagnostics;
  } else {
    CheckResult checked = model.check({.infer = options.infer,
                                       .soc = options.soc,
                                       .precision_mode = options.precision_mode,
                                       .cann = options.cann});
    for (const Placement& placement : checked.placement)
      result.ops.push_back({placement.node, placement.op, placement.engine});
    result.build.soc = checked.target.soc;
    result.diagnostics = std::move(checked.diagnostics);
    inferred = std::move(checked.inference);
  }
  for (const TensorInfo& input : inferred.inputs)
    result.inputs.push_back(inspection::stored(input));
  for (const TensorInfo& output : inferred.outputs)
    result.outputs.push_back(inspection::stored(output));
}

}  // namespace

InspectResult inspect(const std::string& path, const InspectOptions& options) {
  std::error_code ignored;
  std::vector<Diagnostic> notes;
  ge_ir::Source source(std::filesystem::is_directory(path, ignored)
                           ? inspection::choose_in_folder(path, notes)
                           : path,
                       options.table.encoding);
  InspectResult result = inspection::read_file(source, options.table);
  if (result.kind == InspectedKind::kOnnx || result.kind == InspectedKind::kMindIr) {
    if (options.model) {
      throw UsageError(quote(source.path()) +
                       " is itself a source model; --model goes with a file that was made from it");
    }
    // A pipe cannot be read again.
    const bool is_file = path != "-" && std::filesystem::is_regular_file(source.path(), ignored);
    describe_model(
        is_file ? Model::load(source.path()) : Model::from_bytes(std::string(source.bytes())),
        options, result);
    return result;
  }

  result.diagnostics.insert(result.diagnostics.end(), notes.begin(), notes.end());
  inspection::Tracer tracer;
  if (options.model) {
    const Model& model = *options.model;
    tracer = inspection::compare(
        {module_of(model).get(), [&](const InferOptions& sizes) { return model.infer(sizes); },
         [&](const CheckOptions& target) { return model.check(target); }},
        options, result);
  } else if (!options.soc.empty() || !options.infer.input_shape.empty() ||
             !options.infer.dims.empty()) {
    result.diagnostics.push_back({"unused-flag", Severity::kNote, "",
                                  "the SoC and the sizes given apply only to a source model",
                                  "give it with --model"});
  }
  inspection::add_findings(tracer, result);
  return result;
}

std::string_view to_string(InspectedKind kind) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"om", "air", "ge-dump", "mindspore-dump", "log", "precheck", "profile", "onnx", "mindir"});
  return kNames.at(static_cast<std::size_t>(kind));
}

}  // namespace shapewright
