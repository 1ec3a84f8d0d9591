#include <algorithm>
#include <memory>

#include "base/text.h"
#include "byte_count.h"
#include "command.h"
#include "model_flags.h"
#include "output.h"
#include "shapewright/memory.h"

namespace shapewright::cli {
namespace {

struct MemoryFlags {
  std::string path;
  ModelFlags model;
  CheckOptions target;
  std::vector<std::string> gears;
  std::string capacity;
  OutputFlags output;
};

void parse_gear(std::string_view text, Dims& gear) {
  try {
    parse_dims(text, gear);
  } catch (const UsageError&) {
    throw UsageError("--gears gives each symbol one whole size, which " + quote(text) +
                     " does not");
  }
}

// "batch=1,seq=64;batch=2,seq=64", or "seq=64,128" for one symbol.
void add_gears(const std::string& typed, std::vector<Dims>& gears) {
  const std::string text = to_half_width(typed);
  if (text.find('=') == std::string::npos) {
    throw UsageError(
        "--gears names its symbols, as in \"seq=64,128\" or \"h=32,w=32;h=64,w=48\"; " +
        quote(typed) + " does not");
  }
  for (const std::string_view gear : split(text, ';')) {
    if (std::ranges::count(gear, '=') != 1) {
      if (!gear.empty()) parse_gear(gear, gears.emplace_back());
      continue;
    }
    const std::size_t values = gear.find('=') + 1;
    for (const std::string_view size : split(gear.substr(values), ','))
      parse_gear(std::string(gear.substr(0, values)).append(size), gears.emplace_back());
  }
}

ExitStatus run(MemoryFlags& flags) {
  MemoryOptions options{.soc = flags.target.soc,
                        .precision_mode = flags.target.precision_mode,
                        .cann = flags.target.cann};
  if (!flags.capacity.empty()) options.capacity = parse_bytes("--capacity", flags.capacity);
  for (const std::string& text : flags.gears) add_gears(text, options.gears);
  const MemoryResult result = plan_memory_file(flags.path, flags.model.options(), options);
  flags.model.log_counts();
  return flags.output.show(result);
}

}  // namespace

Run memory_command(Flags& flags) {
  const auto typed = std::make_shared<MemoryFlags>();
  flags.text("file", typed->path, "FILE",
             "An ONNX model, estimated for Ascend310P3 unless --soc says otherwise; or a table "
             "with the columns id, lower, upper and size",
             Flags::kRequired);
  declare_target(flags, typed->target, Flags::kOptional);
  typed->model.declare(flags);
  flags.list("--gears", typed->gears, "GEARS",
             "Sizes to report one by one: \"seq=64,128\" or \"h=32,w=32;h=64,w=48\"");
  flags.text("--capacity", typed->capacity, "BYTES", "Fail if the arena is larger");
  typed->output.declare(flags);
  return [typed] { return run(*typed); };
}

}  // namespace shapewright::cli
