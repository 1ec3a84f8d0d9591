#pragma once

#include <string_view>

namespace shapewright {

/// Whether the bytes start as a MindIR model does, even a truncated one. On Module::bytes, whether
/// the module was read from MindIR.
bool is_mindir(std::string_view bytes);

/// Whether they start as a file that MindSpore encrypted does.
bool is_encrypted_mindir(std::string_view bytes);

}  // namespace shapewright
