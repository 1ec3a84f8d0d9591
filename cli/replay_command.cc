#include <algorithm>
#include <filesystem>
#include <memory>

#include <fmt/core.h>

#include "base/text.h"
#include "numbers.h"
#include "output.h"
#include "plan_flags.h"
#include "shapewright/acl.h"
#include "shapewright/model.h"
#include "shapewright/onnxruntime.h"
#include "shapewright/replay.h"

namespace shapewright::cli {
namespace {

struct ReplayFlags {
  PlanFlags plan;
  std::string saved;
  std::string om;
  std::string dynamic_om;
  std::optional<std::int64_t> device;
  std::optional<std::int64_t> threads;
  std::vector<std::string> values;
  std::string tolerance;
  std::string trace;
  std::string latency_table;
  ReplayOptions options;
  OutputFlags output;
};

// Returns the geared one.
std::shared_ptr<Backend> open_backends(ReplayFlags& flags, const Model& model) {
  ReplayOptions& options = flags.options;
  const auto on_cpu = [&] {
    if (model.is_mindir())
      throw UsageError("ONNX Runtime cannot run MindIR; sw.replay in Python takes any backend");
    return onnxruntime_backend(flags.plan.path, {.threads = as_int(flags.threads.value_or(0))});
  };
  if (flags.om.empty()) {
    if (!flags.dynamic_om.empty() || flags.device)
      throw UsageError("--dynamic-om and --device need --om");
    options.basis = "measured on this CPU with ONNX Runtime";
    return options.reference = options.session.dynamic = on_cpu();
  }
  const AclOptions acl{.device = as_int(flags.device.value_or(0))};
  options.basis = fmt::format("measured through ACL, on device {}", acl.device);
  // ATC computes in float16 by default.
  options.tolerance = 1e-2;
  const std::shared_ptr<Backend> geared = acl_backend(flags.om, acl);
  if (!flags.dynamic_om.empty()) {
    options.reference = options.session.dynamic = acl_backend(flags.dynamic_om, acl);
  } else if (options.verify && has_onnxruntime()) {
    options.reference = on_cpu();
    options.times_reference = false;
  }
  return geared;
}

PlanResult find_plan(ReplayFlags& flags, const Model& model) {
  PlanFlags& plan = flags.plan;
  const bool chooses = flags.saved.empty() && !plan.lists_gears();
  if (chooses && plan.traffic.empty()) throw UsageError("give traffic, --gears or --plan");
  if (chooses &&
      std::filesystem::exists(plan.traffic) != std::filesystem::is_regular_file(plan.traffic))
    throw UsageError("traffic from a pipe can be read only once, so it needs --gears or --plan");
  if (chooses && plan.traffic == "-")
    throw UsageError("traffic on standard input needs --gears or --plan");
  if (!chooses && plan.gearing.chooses_gears())
    throw UsageError("the gears are given, so the flags that choose them do not apply");
  const PlanOptions options = plan.options(chooses);
  flags.options.registry = options.infer.registry;
  if (flags.saved.empty()) return make_plan(model, options);
  const InferOptions& sizes = options.infer;
  if (plan.lists_gears() || !options.pad.empty() || !options.fills.empty() ||
      !sizes.input_shape.empty() || !sizes.dims.empty() || !sizes.ranges.empty()) {
    throw UsageError("--plan already says what the gears, sizes and fill values are");
  }
  return {Plan::load(flags.saved)};
}

ExitStatus measure(ReplayFlags& flags) {
  ReplayOptions& options = flags.options;
  for (const std::string& text : flags.values) parse_ranges(text, options.values);
  const Model model = Model::load(flags.plan.path);
  FileGuard guard = flags.plan.guard(model);
  for (const std::string& input : {flags.saved, flags.om, flags.dynamic_om}) guard.add_input(input);
  guard.add_output(flags.trace);
  guard.add_output(flags.latency_table);
  const PlanResult planned = find_plan(flags, model);
  if (!planned.plan) return flags.output.show(ReplayResult{.diagnostics = planned.diagnostics});
  const std::shared_ptr<Backend> backend = open_backends(flags, model);
  if (!flags.tolerance.empty()) options.tolerance = parse_real("--tolerance", flags.tolerance);
  options.traffic = flags.plan.traffic;
  options.traffic_options = flags.plan.gearing.reading();
  options.session.on_log = [](const std::string& line) { log(line + "\n"); };
  const ReplayResult result = replay(model, *planned.plan, backend, options);
  if (!flags.trace.empty()) write_file(flags.trace, to_chrome_trace(result));
  if (!flags.latency_table.empty()) write_file(flags.latency_table, to_latency_table(result));
  return flags.output.show(result);
}

// A failure here must not take the place of the report, or of an earlier error.
void close_backends(ReplayOptions& options) {
  options.reference = options.session.dynamic = nullptr;
  try {
    acl_finalize();
  } catch (const Error& error) {
    log(fmt::format("warning: {}\n", error.what()));
  }
}

ExitStatus run(ReplayFlags& flags) {
  try {
    const ExitStatus status = measure(flags);
    close_backends(flags.options);
    return status;
  } catch (...) {
    close_backends(flags.options);
    throw;
  }
}

}  // namespace

Run replay_command(Flags& flags) {
  const auto typed = std::make_shared<ReplayFlags>();
  ReplayOptions& options = typed->options;
  flags.text("model", typed->plan.path, "FILE", "The ONNX file", Flags::kRequired);
  flags.text("traffic,--traffic", typed->plan.traffic, "FILE",
             "The requests; without them, each gear and sizes that are routed to it");
  flags.text("--plan", typed->saved, "FILE",
             "A saved plan; without one or --gears, gears are chosen");
  typed->plan.declare(flags);
  flags.number("--limit", options.limit, "N", "Only the first N requests");
  flags.list("--values", typed->values, "INPUT=A..B,...", "The whole numbers that fill an input");
  flags.toggle("--allow-inexact", options.session.allow_inexact,
               "Pad even where that may change the outputs");
  flags.toggle("--verify", options.verify, "Compare padded with unpadded results");
  flags.text("--tolerance", typed->tolerance, "X", "For --verify; 1e-5, or 1e-2 with --om");
  flags.text("--trace", typed->trace, "FILE", "Write a Chrome trace");
  flags.text("--latency-table", typed->latency_table, "FILE",
             "Write each gear's time, for `gears --latencies`");
  flags.number("--threads", typed->threads, "N", "ONNX Runtime's threads");
  flags.text("--om", typed->om, "FILE", "Run this geared model on an NPU, through ACL");
  flags.text("--dynamic-om", typed->dynamic_om, "FILE", "A range model, for the dynamic tier");
  flags.number("--device", typed->device, "N", "The NPU; the default is 0");
  typed->output.declare(flags);
  return [typed] { return run(*typed); };
}

}  // namespace shapewright::cli
