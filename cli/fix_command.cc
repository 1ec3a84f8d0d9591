#include <memory>

#include "base/text.h"
#include "command.h"
#include "model_flags.h"
#include "output.h"
#include "shapewright/fix.h"

namespace shapewright::cli {
namespace {

struct FixFlags {
  std::string path;
  std::string fixed;
  ModelFlags model;
  CheckOptions target;
  FixOptions options;
  OutputFlags output;
};

ExitStatus run(FixFlags& flags) {
  FixOptions& options = flags.options;
  options.infer = flags.model.options();
  options.soc = flags.target.soc;
  options.precision_mode = flags.target.precision_mode;
  options.cann = flags.target.cann;
  const FixResult result = fix(Model::load(flags.path), flags.fixed, options);
  flags.model.log_counts();
  for (const std::string& file : result.files) log("wrote " + quote(file) + "\n");
  return flags.output.show(result);
}

}  // namespace

Run fix_command(Flags& flags) {
  const auto typed = std::make_shared<FixFlags>();
  flags.text("model", typed->path, "FILE", "The ONNX file, or a MindIR file to get advice on",
             Flags::kRequired);
  declare_target(flags, typed->target, Flags::kRequired);
  flags.text("-o,--output", typed->fixed, "FILE", "Where to write the new model");
  typed->model.declare(flags);
  flags.list("--avoid", typed->options.avoid, "OP[:MODE]",
             "Replace an operator that you have seen fall back, such as Resize:linear");
  flags.list("--cut-at", typed->options.cut_at, "TENSOR",
             "End the model at this tensor; give it once for each output");
  flags.toggle("--float64-to-float32", typed->options.float64_to_float32,
               "Compute float64 steps in float32, which is not exact");
  typed->output.declare(flags);
  return [typed] { return run(*typed); };
}

}  // namespace shapewright::cli
