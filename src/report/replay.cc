#include "deploy/replay/replay.h"

#include <fmt/core.h>

#include "analysis/analysis.h"
#include "base/fingerprint.h"
#include "program/plan_data.h"
#include "report/model_access.h"
#include "shapewright/model.h"

namespace shapewright {

ReplayResult replay(const Model& model, const Plan& plan, const std::shared_ptr<Backend>& backend,
                    const ReplayOptions& options) {
  const program::PlanData& data = data_of(plan);
  const Module& module = *module_of(model);
  if (fingerprint_of(module.bytes, module.release_pages) != plan.fingerprint())
    throw FileError(fmt::format("{} was made from another model; make it again", data.name));
  if (!module.path.empty()) program::check_weights(data, module.path);
  const InferResult inference =
      model.infer({data.input_shape, data.ranges, data.fixed, options.registry});
  return replaying::run(inference, plan, backend, options);
}

}  // namespace shapewright
