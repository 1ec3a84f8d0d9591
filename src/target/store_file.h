#pragma once

#include <filesystem>

#include "target/kernel.h"

namespace shapewright::target {

/// Reads one of CANN's JSON op stores, for the AI Core or for a CPU. Throws FileError.
Store read_store_file(const std::filesystem::path& file);

}  // namespace shapewright::target
