#include "model_flags.h"

#include <fmt/core.h>

#include "output.h"
#include "progress_bar.h"
#include "shapewright/load_ops.h"

namespace shapewright::cli {

void ModelFlags::declare(Flags& flags) {
  flags.list("--input-shape,--input_shape", input_shapes_, "SHAPES",
             "Input shapes as for ATC, with names allowed: \"x:n,3,h,w;y:-1,1~512\"");
  flags.list("--range", ranges_, "NAME=A..B",
             "A symbol's range, such as past=0..; the default is 1 and up");
  flags.list("--dims", dims_, "NAME=N,...", "Concrete sizes, such as batch=1,height=512");
  flags.list("--ops", ops_, "DIR", "An Ascend C operator's folder, for its InferShape");
  flags.toggle("--log-rules", log_rules_, "Log and count each shape rule call on standard error");
}

InferOptions ModelFlags::options() {
  InferOptions options;
  for (const std::string& text : input_shapes_) options.input_shape += text + ";";
  for (const std::string& text : ranges_) parse_ranges(text, options.ranges);
  for (const std::string& text : dims_) parse_dims(text, options.dims);
  if (!ops_.empty() && !registry_) {
    const auto registry = std::make_shared<Registry>();
    ProgressBar bar(false);
    for (const std::string& folder : ops_)
      load_ops(*registry, folder, [&](const Progress& progress) { bar.show(progress); });
    registry_ = registry;
  }
  options.registry = registry_;
  if (log_rules_) {
    options.on_rule = [this](const RuleCall& call) {
      ++counts_[call.op];
      log(fmt::format("rule {}: {}", ++total_, to_text(call)));
    };
  }
  return options;
}

void ModelFlags::log_counts() const {
  if (!log_rules_) return;
  log(fmt::format("{} rule calls\n", total_));
  for (const auto& [op, count] : counts_) log(fmt::format("{:8}  {}\n", count, op));
}

void declare_target(Flags& flags, CheckOptions& into, Flags::Need soc) {
  flags.text("--soc,--soc_version", into.soc, "SOC", "The chip, such as Ascend310P3", soc);
  flags.text("--precision-mode,--precision_mode", into.precision_mode, "MODE",
             "As for ATC; the default is force_fp16");
  flags.text("--cann", into.cann, "DIR", "Use the operator tables of this CANN install");
}

}  // namespace shapewright::cli
