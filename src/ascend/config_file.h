#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

namespace shapewright::ascend {

/// A text file of a CANN install, which is UTF-8, without a byte order mark. Throws FileError.
std::string read_text(const std::filesystem::path& file);

using Settings = std::map<std::string, std::string, std::less<>>;

/// The `key=value` lines of an .ini or .info file, by "section.key" or, before the first section,
/// by "key"; both in lower case. Throws FileError.
Settings read_settings(const std::filesystem::path& file);

}  // namespace shapewright::ascend
