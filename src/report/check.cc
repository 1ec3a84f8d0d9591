#include "report/check.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "analysis/analysis.h"
#include "ascend/target.h"
#include "ascend/verdict.h"
#include "ascend/weights.h"
#include "io/mindir/reader.h"
#include "report/check_geared.h"

namespace shapewright {

CheckResult check(std::shared_ptr<const Module> module, const CheckOptions& options) {
  // First, so that a mistyped SoC is reported before a large model is analysed.
  const ascend::Target target = ascend::load_target(options);
  InferResult inference = infer(std::move(module), options.infer);
  const bool has_gears = options.traffic || !options.gear_options.current.empty();
  CheckResult result = has_gears ? check_geared(std::move(inference), options, target)
                                 : ascend::judge(std::move(inference), target);
  if (std::optional<Diagnostic> absent =
          ascend::absent_weights(*result.inference.analysis->module)) {
    result.diagnostics.push_back(*std::move(absent));
    std::ranges::stable_sort(result.diagnostics, std::greater(), &Diagnostic::severity);
  }
  return result;
}

bool is_mindir(const InferResult& inference) {
  return inference.analysis && is_mindir(inference.analysis->module->bytes);
}

bool needs_op_package(const CheckResult& result) {
  return std::ranges::count(result.diagnostics, "needs-op-package", &Diagnostic::code) > 0;
}

std::string_view to_string(Engine engine) {
  switch (engine) {
    case Engine::kAiCore:
      return "ai_core";
    case Engine::kAiCpu:
      return "ai_cpu";
    case Engine::kHost:
      return "host";
    case Engine::kFolded:
      return "folded";
    case Engine::kUnsupported:
      return "unsupported";
    case Engine::kUnknown:
      break;
  }
  return "unknown";
}

std::string_view to_string(Confidence confidence) {
  switch (confidence) {
    case Confidence::kHigh:
      return "high";
    case Confidence::kMedium:
      return "medium";
    case Confidence::kLow:
      break;
  }
  return "low";
}

}  // namespace shapewright
