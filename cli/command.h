#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace shapewright::cli {

enum ExitStatus : unsigned char { kFine = 0, kModelHasErrors = 1, kBadUsage = 2 };

/// Declares one command's flags. It keeps CLI11, which is slow to compile, in one source file.
/// `names` is "-o,--output", or a bare word for a positional argument; `form` is "FILE".
class Flags {
 public:
  enum Need : std::uint8_t { kOptional, kRequired };

  explicit Flags(CLI::App& command) : command_(&command) {}

  void text(const char* names, std::string& into, const char* form, const char* help,
            Need need = kOptional);
  /// May be given several times.
  void list(const char* names, std::vector<std::string>& into, const char* form, const char* help,
            Need need = kOptional);
  /// A whole number.
  void number(const char* names, std::optional<std::int64_t>& into, const char* form,
              const char* help, Need need = kOptional);
  void toggle(const char* names, bool& into, const char* help);

 private:
  CLI::App* command_;
};

/// Runs a command once its flags have been read.
using Run = std::function<ExitStatus()>;

// Each declares its flags, in the file of its name.
Run check_command(Flags& flags);
Run gears_command(Flags& flags);
Run infer_command(Flags& flags);
Run op_new_command(Flags& flags);
Run op_test_command(Flags& flags);
Run padding_command(Flags& flags);
Run pdist_command(Flags& flags);
Run plan_command(Flags& flags);
Run replay_command(Flags& flags);
Run inspect_command(Flags& flags);
Run explain_command(Flags& flags);
Run diagnose_command(Flags& flags);
Run restore_command(Flags& flags);
Run fix_command(Flags& flags);
Run memory_command(Flags& flags);
Run traffic_command(Flags& flags);
Run op_build_command(Flags& flags);

}  // namespace shapewright::cli
