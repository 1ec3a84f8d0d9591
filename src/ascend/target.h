#pragma once

#include <string>
#include <vector>

#include "ascend/kernel.h"
#include "ascend/precision.h"
#include "ascend/soc.h"
#include "shapewright/check.h"
#include "shapewright/error.h"

namespace shapewright::ascend {

/// A SoC, the CANN release that compiles for it and the flags that matter.
struct Target {
  Soc soc;
  PrecisionMode mode = PrecisionMode::kForceFp16;
  /// The user chose `mode`, so the atc command names it.
  bool mode_is_given = false;
  std::string cann_version;
  /// The AI Core store is empty only for a bare Ascend910B.
  Stores stores;
  /// About the target itself, whatever the model.
  std::vector<Diagnostic> diagnostics;
};

/// Throws UsageError for an unknown SoC or mode, and FileError for an unreadable install.
Target load_target(const CheckOptions& options);

}  // namespace shapewright::ascend
