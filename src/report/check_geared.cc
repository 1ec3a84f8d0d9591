#include "report/check_geared.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "analysis/analysis.h"
#include "analysis/padding.h"
#include "ascend/atc_command.h"
#include "ascend/gear_rules.h"
#include "ascend/verdict.h"
#include "deploy/gears/build.h"
#include "deploy/gears/choose.h"
#include "deploy/memory/gear_memory.h"
#include "shapewright/tensor.h"

namespace shapewright {
namespace {

using gears::add_new;
using gears::Build;

MemoryOptions memory_options(const CheckOptions& options, std::vector<Dims> gears = {}) {
  return {options.soc, options.precision_mode, options.cann, std::move(gears)};
}

Build given_build(const InferResult& inference, const CheckOptions& options,
                  const ascend::Target& target) {
  Build build;
  const auto list = ascend::read_gear_flags(options.gear_options.current, build.diagnostics);
  if (!list || has_errors(inference.diagnostics)) return build;
  auto gears = ascend::check_gears(*list, inference, options.infer, build.diagnostics);
  if (!gears) return build;
  const Dims& largest = gears->dims[ascend::largest_gear(inference, gears->dims)];
  build.diagnostics =
      ascend::obstacles_to_gears(ascend::infer_at(inference, options.infer, largest), target);
  if (ascend::rule_out_gears(build.diagnostics, gears->dims.size())) return build;
  ascend::check_build(gears->build, build.diagnostics);
  for (const auto& entry : largest) {
    const auto differs = [&](const Dims& gear) { return gear.at(entry.first) != entry.second; };
    if (std::ranges::any_of(gears->dims, differs)) build.padded.push_back(entry.first);
  }
  build.flags = ascend::atc_flags(gears->build);
  build.dims = std::move(gears->dims);
  return build;
}

std::vector<std::vector<std::optional<Sizes>>> gear_shapes(const InferResult& inference,
                                                           const InferOptions& options,
                                                           const std::vector<Dims>& gears) {
  std::vector<std::vector<std::optional<Sizes>>> all;
  if (inference.analysis->custom_ops.empty()) return all;
  for (const Dims& gear : gears) {
    const InferResult fixed = ascend::infer_at(inference, options, gear);
    std::vector<std::optional<Sizes>>& shapes = all.emplace_back();
    for (const TensorInfo& output : fixed.outputs) {
      std::optional<Sizes>& sizes = shapes.emplace_back();
      if (!output.shape) continue;
      sizes.emplace();
      for (const Expr dim : *output.shape) sizes->push_back(dim.constant().value_or(-1));
    }
  }
  return all;
}

CheckResult check_build(InferResult inference, const Build& build, const CheckOptions& options,
                        const ascend::Target& target) {
  CheckResult result =
      ascend::judge_geared(std::move(inference), options.infer, build.dims, target);
  if (result.atc) ascend::use_gears(*result.atc, build.flags);
  if (!build.padded.empty()) {
    PaddingOptions padding{.infer = options.infer, .pad = build.padded, .fills = options.fills};
    padding.infer.on_rule = nullptr;
    result.padding = check_padding(result.inference.analysis->module, padding);
    add_new(result.diagnostics, gears::padding_warnings(*result.padding));
    add_new(result.diagnostics, result.padding->diagnostics);
  }
  result.memory = MemoryPlan(result.inference, memory_options(options, build.dims)).estimate();
  memory::settle_gears(*result.memory, result.inference, options.infer,
                       memory_options(options, build.dims));
  add_new(result.diagnostics, result.memory->diagnostics);
  result.gear_shapes = gear_shapes(result.inference, options.infer, build.dims);
  return result;
}

}  // namespace

CheckResult check_geared(InferResult inference, const CheckOptions& options,
                         const ascend::Target& target) {
  std::optional<GearResult> gears;
  if (options.traffic) {
    gears = gears::choose_for({inference, options.infer, target, memory_options(options)},
                              *options.traffic, options.gear_options);
  }
  const Build build = gears ? gears::chosen_build(inference, *options.traffic, *gears)
                            : given_build(inference, options, target);
  CheckResult result = build.flags.empty()
                           ? ascend::judge(std::move(inference), target)
                           : check_build(std::move(inference), build, options, target);
  // Faulty gears are the thing to fix; that the chip takes no ranges is then beside the point.
  if (has_errors(build.diagnostics)) {
    std::erase_if(result.diagnostics,
                  [](const Diagnostic& d) { return d.code == "unsupported-range"; });
  }
  add_new(result.diagnostics, build.diagnostics);
  std::ranges::stable_sort(result.diagnostics, std::greater(), &Diagnostic::severity);
  if (has_errors(result.diagnostics)) result.atc.reset();
  result.traffic = options.traffic;
  result.gears = std::move(gears);
  return result;
}

}  // namespace shapewright
