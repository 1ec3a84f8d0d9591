#include <memory>

#include "command.h"
#include "model_flags.h"
#include "output.h"
#include "shapewright/inspect.h"
#include "table_flags.h"

namespace shapewright::cli {
namespace {

struct InspectFlags {
  std::string path;
  std::string model_path;
  ModelFlags model;
  CheckOptions target;
  TableOptions table;
  OutputFlags output;
};

ExitStatus run(InspectFlags& flags) {
  InspectOptions options{.infer = flags.model.options(),
                         .soc = flags.target.soc,
                         .precision_mode = flags.target.precision_mode,
                         .cann = flags.target.cann,
                         .table = flags.table};
  if (!flags.model_path.empty()) options.model = Model::load(flags.model_path);
  const InspectResult result = inspect(flags.path, options);
  flags.model.log_counts();
  return flags.output.show(result);
}

}  // namespace

Run inspect_command(Flags& flags) {
  const auto typed = std::make_shared<InspectFlags>();
  flags.text(
      "file", typed->path, "FILE",
      "A model, a graph dump or a folder of them, an ATC log, check_result.json or a profile",
      Flags::kRequired);
  flags.text("--model", typed->model_path, "FILE",
             "The source model: trace findings to its nodes, and compare with it");
  declare_target(flags, typed->target, Flags::kOptional);
  typed->model.declare(flags);
  declare_table(flags, typed->table);
  typed->output.declare(flags);
  return [typed] { return run(*typed); };
}

}  // namespace shapewright::cli
