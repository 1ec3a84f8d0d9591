#pragma once

#include <string>
#include <vector>

namespace shapewright {

/// Keeps the outputs of one run off its inputs and off each other, however their paths are spelled
/// or linked. Pipes and devices hold nothing to lose. An empty path stands for no file.
class FileGuard {
 public:
  /// A file that the run reads or refers to. It need not exist, and "-" is standard input.
  void add_input(const std::string& path);
  /// The run reads the tables of this CANN install.
  void add_cann(const std::string& folder) { reads_cann_ = reads_cann_ || !folder.empty(); }

  /// Throws UsageError if writing `path` would replace an input, an output or source code.
  void check(const std::string& path) const;
  /// The same, and FileError if it cannot be written. Call it after adding the inputs.
  void add_output(const std::string& path);

 private:
  struct File {
    std::string name;
    /// As the working directory may change before the output is named.
    std::string absolute;
  };

  std::vector<File> inputs_;
  std::vector<File> outputs_;
  bool reads_cann_ = false;
};

}  // namespace shapewright
