#include <algorithm>
#include <iterator>
#include <memory>

#include <fmt/core.h>

#include "base/text.h"
#include "command.h"
#include "model_flags.h"
#include "output.h"
#include "shapewright/model.h"

namespace shapewright::cli {
namespace {

struct InferFlags {
  std::string path;
  std::string annotated;
  ModelFlags model;
  OutputFlags output;
};

ExitStatus run(InferFlags& flags) {
  const InferOptions options = flags.model.options();
  const Model model = Model::load(flags.path);
  InferResult result = model.infer(options);
  if (!flags.annotated.empty() && has_errors(result.diagnostics)) {
    log(fmt::format("{} was not written, because the model has errors\n", quote(flags.annotated)));
  } else if (!flags.annotated.empty()) {
    std::ranges::move(model.save(flags.annotated, result), std::back_inserter(result.diagnostics));
    log(fmt::format("wrote {}\n", quote(flags.annotated)));
  }
  flags.model.log_counts();
  return flags.output.show(result);
}

}  // namespace

Run infer_command(Flags& flags) {
  const auto typed = std::make_shared<InferFlags>();
  flags.text("model", typed->path, "FILE", "The ONNX or MindIR file", Flags::kRequired);
  typed->model.declare(flags);
  flags.text("-o,--output", typed->annotated, "FILE", "Write an ONNX model with its shapes");
  typed->output.declare(flags);
  return [typed] { return run(*typed); };
}

}  // namespace shapewright::cli
