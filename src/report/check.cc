#include "report/check.h"

#include <algorithm>

#include "analysis/analysis.h"
#include "io/mindir/reader.h"

namespace shapewright {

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
