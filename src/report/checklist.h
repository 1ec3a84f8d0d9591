#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

#include "shapewright/check.h"

// Six things to settle before deploying: see docs/ascend.md.

namespace shapewright {

/// Adds the keys checklist, smoke_test and gear_outputs.
void add_checklist(nlohmann::ordered_json& object, const CheckResult& result);
/// `verbose` lists the outputs of every gear.
std::string checklist_text(const CheckResult& result, bool verbose);

}  // namespace shapewright
