#include "base/file_guard.h"

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <string_view>
#include <system_error>

#include <fmt/core.h>

#include "base/atomic_file.h"
#include "base/text.h"
#include "shapewright/error.h"

namespace shapewright {
namespace {

namespace fs = std::filesystem;

// Where the file is, or would appear.
fs::path place_of(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code ignored;
  path = fs::absolute(path, ignored);
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, ignored); ++links)
    path = path.parent_path() / fs::read_symlink(path, ignored);
  return fs::weakly_canonical(path, ignored);
}

}  // namespace

void FileGuard::add_input(const std::string& path) {
  std::error_code ignored;
  if (!path.empty())
    inputs_.push_back({path, path == "-" ? "/dev/stdin" : fs::absolute(path, ignored).string()});
}

void FileGuard::check(const std::string& path) const {
  std::error_code ignored;
  const bool exists = fs::exists(path, ignored);
  if (path.empty() || (exists && !fs::is_regular_file(path, ignored))) return;
  const fs::path place = place_of(path);
  const auto is_same = [&](const File& file) {
    return exists ? fs::equivalent(path, file.absolute, ignored)
                  : !place.empty() && place_of(file.absolute) == place;
  };
  const auto refuse = [&](const std::string& what) {
    throw UsageError(
        fmt::format("writing {} would replace {}; name another file", quote(path), what));
  };
  if (const auto input = std::ranges::find_if(inputs_, is_same); input != inputs_.end())
    refuse("the input " + quote(input->name));
  if (const auto output = std::ranges::find_if(outputs_, is_same); output != outputs_.end()) {
    throw UsageError(fmt::format("the outputs {} and {} name the same file; give each its own",
                                 quote(output->name), quote(path)));
  }
  // Which headers and tables get read, and from where, shows only as the work goes on. No output is
  // of their kinds, so they are known by those.
  const auto ends_in = [&](std::initializer_list<std::string_view> endings) {
    return exists && std::ranges::any_of(endings, [&](std::string_view ending) {
             return path.ends_with(ending) || place.native().ends_with(ending);
           });
  };
  if (ends_in({".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".inc", ".py", "/op_test.json"}))
    refuse("a source file");
  if (reads_cann_ && ends_in({".json", ".ini", ".info"}))
    refuse("what may be one of CANN's tables");
}

void FileGuard::add_output(const std::string& path) {
  if (path.empty()) return;
  check(path);
  std::error_code ignored;
  // Opening a pipe twice would end its reader.
  if (fs::is_other(path, ignored)) return;
  const AtomicFile discarded(path);
  outputs_.push_back({path, fs::absolute(path, ignored).string()});
}

}  // namespace shapewright
