#pragma once

#include <string>
#include <vector>

namespace shapewright::cli {

enum ExitStatus : unsigned char { kFine = 0, kModelHasErrors = 1, kBadUsage = 2 };

/// The flags of every command that reads a model, as typed.
struct ModelFlags {
  std::string model;
  std::vector<std::string> input_shapes;
  std::vector<std::string> ranges;
  std::vector<std::string> dims;
  bool json = false;
  bool verbose = false;
  bool log_rules = false;
};

struct InferFlags : ModelFlags {
  std::string output;
};

struct CheckFlags : ModelFlags {
  std::string soc;
  std::string precision_mode;
  std::string cann;
};

ExitStatus run(const InferFlags& flags);
ExitStatus run(const CheckFlags& flags);

/// Says why a command could not run: on standard error, and with `json` also as the one object on
/// standard output.
ExitStatus refuse(const std::string& code, const std::string& message, bool json);

}  // namespace shapewright::cli
