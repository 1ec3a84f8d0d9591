#include <memory>

#include "command.h"
#include "gear_flags.h"
#include "model_flags.h"
#include "output.h"
#include "report/guards.h"
#include "shapewright/html.h"
#include "shapewright/model.h"

namespace shapewright::cli {
namespace {

struct CheckFlags {
  std::string path;
  ModelFlags model;
  CheckOptions options;
  std::string traffic;
  GearingFlags gearing;
  std::vector<std::string> fills;
  std::string html;
  OutputFlags output;
};

void read_gearing(CheckFlags& flags) {
  if (flags.traffic.empty() && flags.gearing.needs_traffic()) {
    throw UsageError("the flags that read traffic and choose gears need --traffic");
  }
  CheckOptions& options = flags.options;
  options.gear_options = flags.gearing.options();
  for (const std::string& text : flags.fills) parse_fills(text, options.fills);
  if (!flags.traffic.empty()) {
    options.traffic = flags.gearing.read(flags.traffic);
  } else if (!flags.fills.empty() && options.gear_options.current.empty()) {
    throw UsageError("--fill needs gears to pad to: give --traffic, or ATC's gear flag");
  }
}

ExitStatus run(CheckFlags& flags) {
  const Model model = Model::load(flags.path);
  if (!flags.html.empty()) {
    FileGuard guard;
    guard_inputs(guard, model);
    guard.add_cann(flags.options.cann);
    for (const std::string& table :
         {flags.traffic, flags.gearing.later(), flags.gearing.latencies()})
      guard.add_input(table);
    guard.add_output(flags.html);
  }
  flags.options.infer = flags.model.options();
  read_gearing(flags);
  const CheckResult result = model.check(flags.options);
  flags.model.log_counts();
  if (!flags.html.empty()) write_file(flags.html, to_html(model, flags.options, result));
  return flags.output.show(result);
}

}  // namespace

Run check_command(Flags& flags) {
  const auto typed = std::make_shared<CheckFlags>();
  flags.text("model", typed->path, "FILE", "The ONNX or MindIR file", Flags::kRequired);
  declare_target(flags, typed->options, Flags::kRequired);
  typed->model.declare(flags);
  flags.text("--traffic", typed->traffic, "FILE",
             "Choose gears for these requests, and check them");
  typed->gearing.declare(flags);
  flags.list("--fill", typed->fills, "INPUT=N,...",
             "What an input is padded with; the default is 0");
  flags.text("--html", typed->html, "FILE", "Also write the result as one self-contained page");
  typed->output.declare(flags);
  return [typed] { return run(*typed); };
}

}  // namespace shapewright::cli
