#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "register/op_def.h"

namespace shapewright::emulator::host {

/// All that the loaded files have registered under one operator's name.
struct Registration {
  std::shared_ptr<ops::OpDef> (*make_definition)(const char*) = nullptr;
  /// Each OP_ADD. There should be one.
  std::vector<Site> defined_at;
  std::map<std::string, ops::OpAICoreConfig (*)()> configs;
  /// From the IMPL_OP lines.
  Callbacks callbacks;
  /// The source files that registered something.
  std::vector<std::string> units;
};

std::map<std::string, Registration, std::less<>>& registrations();

}  // namespace shapewright::emulator::host
