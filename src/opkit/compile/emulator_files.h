#pragma once

#include <span>
#include <string_view>

namespace shapewright::opkit {

struct EmbeddedFile {
  /// "include/kernel_operator.h", "src/soc.cc" or "runner/main.cc".
  std::string_view name;
  std::string_view text;
};

/// The emulator's and the runner's sources. The build generates its definition.
std::span<const EmbeddedFile> emulator_files();

}  // namespace shapewright::opkit
