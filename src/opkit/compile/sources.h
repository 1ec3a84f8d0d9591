#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "opkit/compile/cache.h"

namespace shapewright::opkit {

struct Source {
  std::string path;
  /// Where its includes are looked for.
  std::vector<std::string> include_dirs;
};

/// The source files under an operator's folder. Paths are absolute, and nothing is written.
class Sources {
 public:
  /// `folder` has `op_host/`, or folders that do, or else holds host and kernel files side by side.
  /// Throws FileError.
  Sources(const std::string& folder, const std::vector<std::string>& include_dirs);

  /// Lets a folder that was copied out of its repository include its own headers by their old
  /// paths.
  void forward_moved_headers(const Cache& cache);

  const std::string& folder() const { return folder_; }
  /// The family whose host side describes the operators.
  std::string main_family() const;
  std::vector<Source> host(std::string_view family) const;
  /// Headers that declare template keys which the files of host() would not see.
  std::vector<Source> unseen_key_headers(std::string_view family) const;
  /// The source named `file`, or else one that defines the entry `function`.
  std::optional<Source> kernel(std::string_view family, const std::string& file,
                               const std::string& function) const;
  /// Changes when a header is added, as it may hide another.
  std::string header_names() const;

 private:
  struct File : Source {
    /// From the folder for one kind of chip that it is in, if any.
    std::string chip;
    bool is_header = false;
    bool is_host = false;
    bool is_kernel = false;

    bool fits(std::string_view family) const;
  };

  void add_operator(const std::string& root, const std::vector<std::string>& include_dirs);
  void find_distant_headers(const std::string& root, std::span<File> own);
  void add_folder(const std::string& folder, const File& like, int depth);
  void add_loose_files(const std::vector<std::string>& include_dirs);

  std::string folder_;
  std::vector<File> files_;
  /// Paths, by the names that they are included by.
  std::map<std::string, std::string> moved_headers_;
};

}  // namespace shapewright::opkit
