#pragma once

#include <string>
#include <vector>

#include "shapewright/memory.h"

namespace shapewright::memory {

/// Whether to read the file as a text table rather than as a model. It goes by the first bytes, and
/// by the name only where those say nothing.
bool is_table(const std::string& path, const TableOptions& options);

/// Adds notes on the lines and columns that it did not use. Throws FileError.
std::vector<Buffer> read_buffers(const std::string& path, const TableOptions& options,
                                 std::vector<Diagnostic>& notes);

}  // namespace shapewright::memory
