#include "plan_flags.h"

#include "deploy/gears/typed.h"
#include "report/guards.h"

namespace shapewright::cli {

void PlanFlags::declare(Flags& flags) {
  model.declare(flags);
  flags.list("--gears", gears, "GEARS", "The gears: \"seq=64,128\" or \"h=32,w=32;h=64,w=48\"");
  gearing.declare(flags);
  declare_target(flags, target, Flags::kOptional);
  flags.list("--pad", pad, "NAME,...",
             "The symbols that may be padded; by default, those that differ between gears and any "
             "other that is safe");
  flags.list("--fill", fills, "INPUT=X,...", "What an input is padded with; the default is 0");
}

bool PlanFlags::lists_gears() const { return !gears.empty() || gearing.lists_gears(); }

PlanOptions PlanFlags::options(bool chooses) {
  PlanOptions options{.infer = model.options(), .gear_options = gearing.options()};
  options.gear_options.soc = target.soc;
  options.precision_mode = target.precision_mode;
  options.cann = target.cann;
  for (const std::string& text : gears) parse_gears(text, options.gears);
  for (const std::string& text : fills) parse_fills(text, options.fills);
  PaddingOptions padding;
  for (const std::string& text : pad) parse_pad(text, padding);
  if (!padding.to.empty())
    throw UsageError("--pad takes only names here: the gears give the sizes");
  options.pad = padding.pad;
  if (chooses) options.traffic = gearing.read(traffic);
  return options;
}

FileGuard PlanFlags::guard(const Model& loaded) const {
  FileGuard inputs;
  guard_inputs(inputs, loaded);
  for (const std::string& table : {traffic, gearing.later(), gearing.latencies()})
    inputs.add_input(table);
  inputs.add_cann(target.cann);
  return inputs;
}

}  // namespace shapewright::cli
