#pragma once

#include <string>
#include <string_view>

#include "base/descriptor.h"

namespace shapewright {

/// Writes a file that appears whole or not at all: until commit(), whatever was at the path is
/// untouched. A pipe or device is written directly. Every call may throw FileError.
class AtomicFile {
 public:
  explicit AtomicFile(std::string path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  AtomicFile(AtomicFile&&) = delete;
  AtomicFile& operator=(AtomicFile&&) = delete;
  /// Discards what was not committed.
  ~AtomicFile();

  void write(std::string_view bytes);
  void commit();

 private:
  void create_temporary();
  void write_through(std::string_view bytes);
  [[noreturn]] void fail(int error) const;

  std::string path_;
  std::string target_;  // `path_` with symbolic links followed
  // Under /proc/self/fd while the file has no name. Empty when writing directly, and after
  // commit().
  std::string temporary_;
  Descriptor file_;
  std::string pending_;
};

}  // namespace shapewright
