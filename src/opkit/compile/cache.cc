#include "opkit/compile/cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <random>
#include <system_error>
#include <vector>

#include <fmt/core.h>

#include "base/fingerprint.h"
#include "base/text.h"
#include "opkit/compile/process.h"
#include "shapewright/error.h"

namespace shapewright::opkit {
namespace {

namespace fs = std::filesystem;

// Only this folder is pruned, and its name is unlikely to be that of something of the user's.
constexpr const char* kSubfolder = "compiled-operators";
constexpr std::time_t kDay = std::time_t{24} * 60 * 60;
constexpr std::time_t kKeptFor = 14 * kDay;
constexpr std::int64_t kKeptBytes = std::int64_t{2} << 30U;

std::optional<std::string> usable(const fs::path& root) {
  std::error_code error;
  fs::create_directories(root / kSubfolder, error);
  const fs::path folder = fs::canonical(root / kSubfolder, error);
  if (error || !fs::is_directory(folder, error) || ::access(folder.c_str(), W_OK | X_OK) != 0)
    return std::nullopt;
  return folder.string();
}

// Programs are run from the cache, so nobody else may be able to write there.
fs::path private_temporary_folder() {
  std::error_code error;
  fs::path temporary = fs::temp_directory_path(error);
  if (error) temporary = "/tmp";
  std::string folder = temporary / fmt::format("shapewright-{}", ::geteuid());
  ::mkdir(folder.c_str(), 0700);
  struct stat status{};
  if (::lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
      status.st_uid == ::geteuid() && (status.st_mode & 077U) == 0) {
    return folder;
  }
  folder += "-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr)
    throw FileError("there is no folder to compile in; set SHAPEWRIGHT_CACHE to one");
  return folder;
}

std::string choose_folder() {
  if (const std::string given = environment_variable("SHAPEWRIGHT_CACHE"); !given.empty()) {
    if (const auto folder = usable(given)) return *folder;
    throw FileError(fmt::format("cannot write in {}, which SHAPEWRIGHT_CACHE names", quote(given)));
  }
  for (const auto& [variable, below] :
       {std::pair("XDG_CACHE_HOME", "shapewright"), std::pair("HOME", ".cache/shapewright")}) {
    const fs::path base = environment_variable(variable);
    if (!base.is_absolute()) continue;
    if (const auto folder = usable(base / below)) return *folder;
  }
  if (const auto folder = usable(private_temporary_folder())) return *folder;
  throw FileError("there is no folder to compile in; set SHAPEWRIGHT_CACHE to one");
}

}  // namespace

Cache::Cache() : folder_(choose_folder()) { prune(); }

std::string Cache::path(std::string_view name) const { return fmt::format("{}/{}", folder_, name); }

// Not the process id: containers that share a cache share ids too.
std::string Cache::scratch_path() const {
  std::random_device random;
  return path(fmt::format("{:08x}{:08x}.tmp", random(), random()));
}

// Not AtomicFile: contents are checked before each use, so its wait for the disk buys nothing.
std::string Cache::store(std::string_view name, std::string_view bytes) const {
  std::string target = path(name);
  if (read_whole(target) == bytes) {
    mark_used(target);
    return target;
  }
  std::error_code error;
  fs::create_directories(fs::path(target).parent_path(), error);
  const std::string scratch = scratch_path();
  std::ofstream file(scratch, std::ios::binary);
  file << bytes;
  file.close();
  if (!file || ::rename(scratch.c_str(), target.c_str()) != 0) {
    const std::string cause = to_lower(std::generic_category().message(errno));
    ::unlink(scratch.c_str());
    throw FileError(fmt::format("cannot write {}: {}", quote(target), cause));
  }
  return target;
}

std::string Cache::store_by_content(std::string_view bytes, std::string_view suffix) const {
  return store(digest(bytes).append(suffix), bytes);
}

void Cache::prune() const {
  const std::time_t now = std::time(nullptr);
  struct stat status{};
  if (::stat(path("pruned").c_str(), &status) == 0 && std::abs(now - status.st_mtime) < kDay)
    return;
  store("pruned", std::to_string(now));

  struct File {
    std::time_t used;
    std::int64_t bytes;
    fs::path path;
  };
  std::vector<File> files;
  std::vector<fs::path> old_folders;
  std::error_code error;
  for (fs::recursive_directory_iterator next(folder_, error), end; !error && next != end;
       next.increment(error)) {
    if (::lstat(next->path().c_str(), &status) != 0) continue;
    if (!S_ISDIR(status.st_mode)) {
      files.push_back({std::max(status.st_atime, status.st_mtime), status.st_size, next->path()});
    } else if (now - status.st_mtime > kDay) {
      old_folders.push_back(next->path());
    }
  }
  std::ranges::sort(files, std::greater(), &File::used);
  std::int64_t total = 0;
  for (const File& file : files) {
    total += file.bytes;
    // What was used today may be in use now.
    const bool spare = total > kKeptBytes || file.path.extension() == ".tmp";
    if (now - file.used > (spare ? kDay : kKeptFor)) ::unlink(file.path.c_str());
  }
  std::ranges::reverse(old_folders);
  for (const fs::path& folder : old_folders) ::rmdir(folder.c_str());
}

// The time of access, since compilers and debuggers take a new time of change to mean new contents.
void mark_used(const std::string& path) {
  const std::array<timespec, 2> times = {{{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}}};
  ::utimensat(AT_FDCWD, path.c_str(), times.data(), 0);
}

std::string digest(std::string_view bytes) {
  const std::string fingerprint = fingerprint_of(bytes);
  return fingerprint.substr(fingerprint.find(':') + 1);
}

// Not MappedFile: an editor may shorten the file while it is being read.
std::optional<std::string> read_whole(const std::string& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) return std::nullopt;
  std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::string bytes(size, '\0');
  file.read(bytes.data(), static_cast<std::streamsize>(size));
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  return bytes;
}

}  // namespace shapewright::opkit
