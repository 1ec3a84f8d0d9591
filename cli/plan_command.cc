#include <memory>

#include <fmt/core.h>

#include "base/text.h"
#include "output.h"
#include "plan_flags.h"
#include "shapewright/model.h"

namespace shapewright::cli {
namespace {

struct SaveFlags {
  PlanFlags plan;
  std::string saved;
  OutputFlags output;
};

ExitStatus run(SaveFlags& flags) {
  PlanFlags& plan = flags.plan;
  if (plan.traffic.empty() && plan.gearing.needs_traffic())
    throw UsageError("the flags that read traffic and choose gears need --traffic");
  const Model model = Model::load(plan.path);
  plan.guard(model).add_output(flags.saved);
  const PlanResult result = make_plan(model, plan.options(!plan.traffic.empty()));
  plan.model.log_counts();
  if (result.plan) result.plan->save(flags.saved);
  log(fmt::format(fmt::runtime(result.plan ? "wrote {}\n" : "{} was not written\n"),
                  quote(flags.saved)));
  return flags.output.show(result);
}

}  // namespace

Run plan_command(Flags& flags) {
  const auto typed = std::make_shared<SaveFlags>();
  flags.text("model", typed->plan.path, "FILE", "The ONNX or MindIR file", Flags::kRequired);
  flags.text("-o,--output", typed->saved, "FILE", "Where the plan goes", Flags::kRequired);
  flags.text("--traffic", typed->plan.traffic, "FILE", "Choose the gears for these requests");
  typed->plan.declare(flags);
  typed->output.declare(flags);
  return [typed] { return run(*typed); };
}

}  // namespace shapewright::cli
