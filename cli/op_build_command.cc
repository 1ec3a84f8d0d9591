#include <memory>

#include "command.h"
#include "output.h"
#include "progress_bar.h"
#include "report/op_build_views.h"

namespace shapewright::cli {
namespace {

struct OpBuildFlags {
  std::string folder;
  std::vector<std::string> socs;
  std::string output;
  opkit::BuildOptions options;
  bool json = false;
};

opkit::OpBuild build(const OpBuildFlags& flags) {
  ProgressBar bar(false);
  opkit::BuildOptions options = flags.options;
  options.on_progress = [&bar](const Progress& progress) { bar.show(progress); };
  return opkit::build_operators(flags.folder, flags.socs, options, flags.output);
}

ExitStatus run(const OpBuildFlags& flags) {
  const opkit::OpBuild built = build(flags);
  print(flags.json ? to_json(built) + "\n" : to_text(built));
  return has_errors(built.diagnostics) ? kModelHasErrors : kFine;
}

}  // namespace

Run op_build_command(Flags& flags) {
  const auto typed = std::make_shared<OpBuildFlags>();
  flags.text("folder", typed->folder, "DIR", "The folder with op_host and op_kernel",
             Flags::kRequired);
  flags.list("--soc,--soc_version", typed->socs, "SOC",
             "A chip to build for; by default, each that the operator names");
  flags.text("-o,--output", typed->output, "DIR",
             "Write there what a test program of your own needs");
  flags.list("-I,--include-dir", typed->options.include_dirs, "DIR", "Another folder of headers");
  flags.list("-D,--define", typed->options.defines, "NAME=VALUE", "A macro for every source file");
  flags.toggle("--sanitize", typed->options.sanitize, "Compile with ASan and UBSan");
  flags.toggle("--debug", typed->options.debug, "Compile with no optimisation");
  flags.toggle("--json", typed->json, "Print one JSON object");
  return [typed] { return run(*typed); };
}

}  // namespace shapewright::cli
