#pragma once

#include <functional>
#include <string>
#include <vector>

#include "graph/types.h"
#include "shapewright/emulator/host/site.h"
#include "shapewright/emulator/operator.h"

namespace shapewright::emulator::host {

using Findings = std::vector<Finding>;

Finding error(const char* code, Site site, std::string message, std::string hint = {});
Finding warning(const char* code, Site site, std::string message, std::string hint = {});
bool has_error(const Findings& findings);

/// Adds to the findings of the callback that is running on this thread, once for each line.
void note(Finding finding);

/// Runs one of the user's callbacks. If it fails, the finding has `failure_code` and what it
/// logged. False if it failed, or if it was caught in an error.
bool run_callback(const char* name, Site registered_at, const char* failure_code,
                  const std::function<ge::graphStatus()>& callback, Findings& findings);

std::string join(const std::vector<std::string>& parts, const char* separator = ", ");
/// "[2, 3]"
std::string to_text(const Sizes& dims);

}  // namespace shapewright::emulator::host
