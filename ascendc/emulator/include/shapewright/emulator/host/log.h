#pragma once

#include <initializer_list>
#include <string>

#include "shapewright/emulator/host/site.h"

namespace shapewright::emulator::host {

/// Keeps the text as the reason, should the callback fail. Nothing is printed.
void log_error(Site site, const char* format, ...);
/// The same for "`what` of `name` is `actual`", and then `lead` and `detail`.
void log_invalid(Site site, const char* what, const std::string& name, const std::string& actual,
                 const char* lead, const std::string& detail);

template <typename... Arguments>
void log_nothing(const Arguments&...) {}

}  // namespace shapewright::emulator::host
