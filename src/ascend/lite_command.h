#pragma once

#include <optional>
#include <string>
#include <vector>

#include "shapewright/check.h"

namespace shapewright {

/// How MindSpore Lite compiles a MindIR model, which ATC cannot read.
struct LiteConversion {
  /// The words of the command, unquoted.
  std::vector<std::string> command;
  /// The text of the file that the command's --configFile names.
  std::string config;
};

/// Empty unless the model is MindIR and a conversion is expected to work.
std::optional<LiteConversion> lite_conversion(const CheckResult& result);

}  // namespace shapewright
