#include "report/guards.h"

#include "io/model_files.h"
#include "report/model_access.h"

namespace shapewright {
namespace {

void guard_gearing(FileGuard& guard, const std::optional<Traffic>& traffic,
                   const GearOptions& options) {
  if (traffic) guard.add_input(traffic->source);
  if (options.later) guard.add_input(options.later->source);
  guard.add_input(options.latencies);
}

}  // namespace

void guard_inputs(FileGuard& guard, const Model& model) { guard_model(guard, *module_of(model)); }

void guard_inputs(FileGuard& guard, const CheckOptions& options) {
  guard_gearing(guard, options.traffic, options.gear_options);
  guard.add_cann(options.cann);
}

void guard_inputs(FileGuard& guard, const PlanOptions& options) {
  guard_gearing(guard, options.traffic, options.gear_options);
  guard.add_cann(options.cann);
}

}  // namespace shapewright
