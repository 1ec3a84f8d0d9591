#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace shapewright::opkit {

/// The folder of compiled files, which processes share. A file appears in it whole, by a rename,
/// and any file may be deleted between two commands.
class Cache {
 public:
  /// Finds or makes the folder and, once a day, prunes it. Throws FileError.
  Cache();

  /// Absolute, with no symbolic links.
  const std::string& folder() const { return folder_; }
  std::string path(std::string_view name) const;
  /// A path that no other thread or process uses.
  std::string scratch_path() const;
  /// Makes the file `name` hold `bytes`, and returns its path. Throws FileError.
  std::string store(std::string_view name, std::string_view bytes) const;
  /// The same, under a name made from `bytes`.
  std::string store_by_content(std::string_view bytes, std::string_view suffix) const;

 private:
  void prune() const;

  std::string folder_;
};

/// Saves a file of the cache from pruning for a while.
void mark_used(const std::string& path);
/// 32 hexadecimal digits.
std::string digest(std::string_view bytes);
/// Empty unless `path` is a regular file that can be read.
std::optional<std::string> read_whole(const std::string& path);

}  // namespace shapewright::opkit
