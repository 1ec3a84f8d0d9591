#include <memory>

#include "command.h"
#include "gear_flags.h"
#include "model_flags.h"
#include "output.h"
#include "shapewright/model.h"

namespace shapewright::cli {
namespace {

struct GearsFlags {
  std::string traffic;
  std::string model_path;
  std::string soc;
  bool lite = false;
  GearingFlags gearing;
  ModelFlags model;
  OutputFlags output;
};

GearResult choose(GearsFlags& flags) {
  GearOptions options = flags.gearing.options();
  options.soc = flags.soc;
  const InferOptions sizes = flags.model.options();
  if (!flags.model_path.empty()) {
    // First, so that a wrong path is reported before a long log is read.
    const Model model = Model::load(flags.model_path);
    return model.gears(flags.gearing.read(flags.traffic), options, sizes);
  }
  if (flags.lite || !sizes.input_shape.empty() || !sizes.dims.empty() || !sizes.ranges.empty()) {
    throw UsageError("--input-shape, --dims, --range and --lite need --model");
  }
  return choose_gears(flags.gearing.read(flags.traffic), options);
}

ExitStatus run(GearsFlags& flags) {
  const GearResult result = choose(flags);
  flags.model.log_counts();
  if (!flags.lite || flags.output.json) return flags.output.show(result);
  for (const Diagnostic& diagnostic : result.diagnostics) log(to_text(diagnostic));
  print(result.lite_config);
  return has_errors(result.diagnostics) || result.lite_config.empty() ? kModelHasErrors : kFine;
}

}  // namespace

Run gears_command(Flags& flags) {
  const auto typed = std::make_shared<GearsFlags>();
  flags.text("traffic", typed->traffic, "FILE", "The requests; - is standard input",
             Flags::kRequired);
  typed->gearing.declare(flags);
  flags.text("--model", typed->model_path, "FILE",
             "An ONNX or MindIR model that the gears must suit");
  typed->model.declare(flags);
  flags.text("--soc,--soc_version", typed->soc, "SOC", "The chip, for the advice and the memory");
  flags.toggle("--lite", typed->lite, "Print only a config file for MindSpore Lite's converter");
  typed->output.declare(flags);
  return [typed] { return run(*typed); };
}

}  // namespace shapewright::cli
