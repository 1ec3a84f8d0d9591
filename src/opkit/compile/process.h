#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"

namespace shapewright::opkit {

struct Ending {
  /// The exit status, if `signal` is 0.
  int status = 0;
  int signal = 0;

  bool ok() const { return status == 0 && signal == 0; }
};

/// Another program, started with no shell, no standard input and the C locale. It stays in our
/// process group, so Ctrl-C reaches it.
class Process {
 public:
  /// `words[0]` is looked up in PATH. `channel`, unless negative, becomes the program's descriptor
  /// 3. Throws Error if it cannot be started.
  explicit Process(const std::vector<std::string>& words, int channel = -1);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  /// Kills it, if it has not been waited for.
  ~Process();

  /// For poll(): its standard output and error, or negative once they have ended.
  int output_descriptor() const { return output_.number(); }
  /// Reads what it has printed, without waiting.
  void collect();
  /// What was collected since the last call. Of a flood, only the start and the end are kept.
  std::string take_output();
  void kill() const;
  /// Throws Error if the user interrupted it.
  Ending wait();

 private:
  pid_t id_ = 0;
  Descriptor output_;
  std::string collected_;
  bool cut_ = false;
};

struct Finished {
  Ending ending;
  /// Standard output and error.
  std::string output;
};

Finished run_program(const std::vector<std::string>& words);
/// The executable file that `name` stands for.
std::optional<std::string> find_program(const std::string& name);
/// Empty if it is not set.
std::string environment_variable(const char* name);

}  // namespace shapewright::opkit
