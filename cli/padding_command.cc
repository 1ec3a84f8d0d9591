#include <memory>

#include "command.h"
#include "model_flags.h"
#include "output.h"
#include "shapewright/model.h"

namespace shapewright::cli {
namespace {

struct PaddingFlags {
  std::string path;
  std::vector<std::string> pad;
  std::vector<std::string> fills;
  ModelFlags model;
  OutputFlags output;
};

ExitStatus run(PaddingFlags& flags) {
  PaddingOptions options{.infer = flags.model.options()};
  for (const std::string& text : flags.pad) parse_pad(text, options);
  for (const std::string& text : flags.fills) parse_fills(text, options.fills);
  const PaddingResult result = Model::load(flags.path).padding(options);
  flags.model.log_counts();
  return flags.output.show(result);
}

}  // namespace

Run padding_command(Flags& flags) {
  const auto typed = std::make_shared<PaddingFlags>();
  flags.text("model", typed->path, "FILE", "The ONNX or MindIR file", Flags::kRequired);
  flags.list("--pad", typed->pad, "NAME[=N],...",
             "The symbols that are padded, such as seq, or height=256 for one padded size");
  flags.list("--fill", typed->fills, "INPUT=X,...",
             "What an input is padded with; the default is 0");
  typed->model.declare(flags);
  typed->output.declare(flags);
  return [typed] { return run(*typed); };
}

}  // namespace shapewright::cli
