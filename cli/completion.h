#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace shapewright::cli {

/// A flag or a positional argument, as it was declared.
struct ArgumentOutline {
  /// "-o" and "--output". Empty for a positional argument.
  std::vector<std::string> names;
  /// "FILE". Empty for a flag that takes no value.
  std::string form;
  std::string help;
};

/// What may follow a command's name.
struct CommandOutline {
  std::string name;
  std::string help;
  std::vector<ArgumentOutline> arguments;
  std::vector<CommandOutline> commands;
};

/// The script that makes `shell` complete `program`. Throws UsageError for an unknown shell.
std::string completion_script(std::string_view shell, const CommandOutline& program);

}  // namespace shapewright::cli
