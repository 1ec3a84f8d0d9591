#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "opkit/compile/builder.h"
#include "shapewright/error.h"

namespace shapewright::opkit {

/// What GCC or Clang said, each at the nearest line of the user's own. A product that failed gives
/// at least one error.
std::vector<Diagnostic> diagnostics_of(const Product& product, const Cache& cache);

/// Not the emulator's, nor the system's.
bool is_users_file(std::string_view path, const Cache& cache);
/// "FILE:LINE", or empty without a file.
std::string place(std::string_view file, int line);
/// Appends those that are not there yet.
void add_new(std::vector<Diagnostic>& into, const std::vector<Diagnostic>& more);

}  // namespace shapewright::opkit
