#pragma once

#include <optional>
#include <string>
#include <vector>

#include "shapewright/gears.h"
#include "shapewright/padding.h"
#include "shapewright/plan.h"

namespace shapewright {

class Model;

/// The gears come from one of `gears`, `traffic` and `gear_options.current`. With none, the plan is
/// for a dynamic backend alone, unless every size is fixed.
struct PlanOptions {
  InferOptions infer;
  /// Each names the same symbols. Another follows from a tie to those, or gets its least size.
  std::vector<Dims> gears;
  std::optional<Traffic> traffic;
  GearOptions gear_options;
  /// The symbols that may be padded. By default: those that differ between the gears or in the
  /// traffic, and any other whose padding is exact. With one given gear, all.
  std::vector<std::string> pad;
  Fills fills;
  /// As in CheckOptions. They need `gear_options.soc`, with which gears that ATC refuses are
  /// errors.
  std::string precision_mode;
  std::string cann;
};

struct PlanResult {
  /// Empty if an error says why.
  std::optional<Plan> plan;
  std::vector<Diagnostic> diagnostics;
};

/// Throws UsageError for options that do not fit the model, and for inputs or outputs that a
/// Session cannot carry, such as strings.
PlanResult make_plan(const Model& model, const PlanOptions& options = {});

/// What the `plan` command prints, with and without `--json`. `verbose` lists every gear.
std::string to_json(const PlanResult& result);
std::string to_text(const PlanResult& result, bool verbose = false);

}  // namespace shapewright
