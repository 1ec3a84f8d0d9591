#include <memory>

#include "command.h"
#include "model_flags.h"
#include "output.h"
#include "shapewright/model.h"

namespace shapewright::cli {
namespace {

struct CheckFlags {
  std::string path;
  ModelFlags model;
  CheckOptions options;
  OutputFlags output;
};

ExitStatus run(CheckFlags& flags) {
  flags.options.infer = flags.model.options();
  const CheckResult result = Model::load(flags.path).check(flags.options);
  flags.model.log_counts();
  return flags.output.show(result);
}

}  // namespace

Run check_command(Flags& flags) {
  const auto typed = std::make_shared<CheckFlags>();
  flags.text("model", typed->path, "FILE", "The ONNX file", Flags::kRequired);
  declare_target(flags, typed->options, Flags::kRequired);
  typed->model.declare(flags);
  typed->output.declare(flags);
  return [typed] { return run(*typed); };
}

}  // namespace shapewright::cli
