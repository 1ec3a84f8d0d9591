#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "command.h"
#include "shapewright/check.h"
#include "shapewright/infer.h"

namespace shapewright::cli {

/// The flags of every command that reads a model, as typed.
class ModelFlags {
 public:
  void declare(Flags& flags);
  /// They refer to this object. Throws UsageError, and FileError for a folder of --ops.
  InferOptions options();
  /// With --log-rules, shows how often each rule was called.
  void log_counts() const;

 private:
  std::vector<std::string> input_shapes_;
  std::vector<std::string> ranges_;
  std::vector<std::string> dims_;
  std::vector<std::string> ops_;
  std::shared_ptr<const Registry> registry_;
  bool log_rules_ = false;
  std::map<std::string, std::size_t> counts_;
  std::size_t total_ = 0;
};

/// --soc, --precision-mode and --cann.
void declare_target(Flags& flags, CheckOptions& into, Flags::Need soc);

}  // namespace shapewright::cli
