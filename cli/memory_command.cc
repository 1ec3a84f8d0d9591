#include <memory>

#include "base/byte_count.h"
#include "command.h"
#include "deploy/gears/typed.h"
#include "model_flags.h"
#include "output.h"
#include "shapewright/memory.h"
#include "table_flags.h"

namespace shapewright::cli {
namespace {

struct MemoryFlags {
  std::string path;
  ModelFlags model;
  CheckOptions target;
  TableOptions table;
  std::vector<std::string> gears;
  std::string memory_budget;
  OutputFlags output;
};

ExitStatus run(MemoryFlags& flags) {
  MemoryOptions options{.soc = flags.target.soc,
                        .precision_mode = flags.target.precision_mode,
                        .cann = flags.target.cann,
                        .table = flags.table};
  if (!flags.memory_budget.empty())
    options.memory_budget = parse_bytes("--memory-budget", flags.memory_budget);
  for (const std::string& text : flags.gears) parse_gears(text, options.gears);
  const MemoryResult result = plan_memory_file(flags.path, flags.model.options(), options);
  flags.model.log_counts();
  return flags.output.show(result);
}

}  // namespace

Run memory_command(Flags& flags) {
  const auto typed = std::make_shared<MemoryFlags>();
  flags.text(
      "file", typed->path, "FILE",
      "An ONNX or MindIR model, estimated for Ascend310P3 unless --soc says otherwise; or a table "
      "with the columns id, lower, upper and size",
      Flags::kRequired);
  declare_target(flags, typed->target, Flags::kOptional);
  typed->model.declare(flags);
  flags.list("--gears", typed->gears, "GEARS",
             "Sizes to report one by one: \"seq=64,128\" or \"h=32,w=32;h=64,w=48\"");
  flags.text("--memory-budget", typed->memory_budget, "BYTES", "Fail if the arena is larger");
  declare_table(flags, typed->table);
  typed->output.declare(flags);
  return [typed] { return run(*typed); };
}

}  // namespace shapewright::cli
