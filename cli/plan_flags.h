#pragma once

#include <string>
#include <vector>

#include "base/file_guard.h"
#include "command.h"
#include "gear_flags.h"
#include "model_flags.h"
#include "shapewright/check.h"
#include "shapewright/make_plan.h"

namespace shapewright::cli {

/// The flags that `plan` and `replay` share, as typed. Each command declares `traffic` itself.
struct PlanFlags {
  void declare(Flags& flags);
  /// Whether they list the gears, rather than leaving them to the traffic.
  bool lists_gears() const;
  /// Reads the traffic if `chooses`. They refer to this object. Throws UsageError and FileError.
  PlanOptions options(bool chooses);
  /// Of every file that they name, before the tables are read.
  FileGuard guard(const Model& loaded) const;

  std::string path;
  std::string traffic;
  CheckOptions target;
  ModelFlags model;
  GearingFlags gearing;
  std::vector<std::string> gears;
  std::vector<std::string> pad;
  std::vector<std::string> fills;
};

}  // namespace shapewright::cli
