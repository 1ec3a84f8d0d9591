#pragma once

#include <filesystem>

#include "ascend/kernel.h"

namespace shapewright::ascend {

/// Reads one of CANN's JSON op stores, for the AI Core or for a CPU. Throws FileError.
Store read_store_file(const std::filesystem::path& file);

}  // namespace shapewright::ascend
