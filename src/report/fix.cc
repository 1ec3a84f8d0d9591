#include "shapewright/fix.h"

#include "base/file_guard.h"
#include "graph/graph.h"
#include "io/onnx/weight_file.h"
#include "report/model_access.h"
#include "rewrite/repair.h"

namespace shapewright {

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
    rewrite::advise_on_source(options, result);
  } else {
    rewrite::repair(path, options, result);
  }
  return result;
}

}  // namespace shapewright
