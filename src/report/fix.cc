#include "shapewright/fix.h"

#include <algorithm>

#include "base/file_guard.h"
#include "graph/graph.h"
#include "io/mindir/reader.h"
#include "io/onnx/weight_file.h"
#include "report/model_access.h"
#include "rewrite/repair.h"

namespace shapewright {
namespace {

// Check's hint for the finding, in MindSpore's terms where there are any.
std::string source_hint(const Placement& node, const std::vector<Diagnostic>& diagnostics) {
  const auto mentions = [&](std::string_view text) {
    return node.reason.find(text) != std::string::npos;
  };
  if (node.op.starts_with("Scalar") || mentions("only fixed shapes"))
    return "pass mindspore.export inputs of fixed shape, or convert with gears";
  if (mentions("takes int64")) {
    return "if the values fit, make its inputs int32: x.astype(mindspore.int32), or "
           "dtype=mindspore.int32 where they are created";
  }
  if (mentions("takes float64")) {
    return "make its inputs float32: x.astype(mindspore.float32); a Tensor made from a NumPy "
           "array is float64 unless told otherwise";
  }
  const auto finding = std::ranges::find_if(diagnostics, [&](const Diagnostic& d) {
    return !d.hint.empty() && d.message.find(node.reason) != std::string::npos;
  });
  if (finding != diagnostics.end()) return finding->hint;
  return "write this step of construct() with other operators, or move it out of the Cell";
}

void advise_on_source(FixResult& result) {
  const CheckResult& check = result.before;
  for (const Placement& node : check.placement) {
    if (node.engine == Engine::kUnknown) {
      result.unfixed.push_back({"unknown-engine", node.node, node.op, node.reason,
                                "profile the converted model before you change it"});
    }
    if (node.engine != Engine::kAiCpu && node.engine != Engine::kUnsupported) continue;
    result.unfixed.push_back({node.engine == Engine::kAiCpu ? "ai-cpu" : "unsupported-op",
                              node.node, node.op, node.reason,
                              source_hint(node, check.diagnostics)});
  }
  result.diagnostics = check.diagnostics;
  result.diagnostics.push_back(
      {"not-written", Severity::kNote, "", "nothing was written: MindIR is not rewritten",
       result.unfixed.empty()
           ? "no node is expected to miss the AI Core"
           : "make the changes listed in the MindSpore source, and export again"});
}

}  // namespace

FixResult fix(const Model& model, const std::string& path, const FixOptions& options) {
  const bool is_source = model.is_mindir();
  if (path.empty() && !is_source) throw UsageError("fix needs a file to write: -o OUT.onnx");
  if (is_source &&
      (!options.avoid.empty() || !options.cut_at.empty() || options.float64_to_float32))
    throw UsageError("--avoid, --cut-at and --float64-to-float32 rewrite ONNX, and this is MindIR");
  if (!is_source) {
    // What would be refused at the end is refused before the work.
    const onnx::WeightFile discarded(*module_of(model), path);
    FileGuard guard;
    guard.add_cann(options.cann);
    guard.add_output(path);
  }
  FixResult result{.before = model.check({.infer = options.infer,
                                          .soc = options.soc,
                                          .precision_mode = options.precision_mode,
                                          .cann = options.cann})};
  if (is_source) {
    advise_on_source(result);
  } else {
    rewrite::repair(path, options, result);
  }
  return result;
}

}  // namespace shapewright
