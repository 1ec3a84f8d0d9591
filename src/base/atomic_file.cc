#include "base/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "base/held_signals.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "shapewright/error.h"

namespace shapewright {
namespace {

// How Linux lets a process reach an open file that is in no folder.
std::string handle_of(const Descriptor& file) {
  return fmt::format("/proc/self/fd/{}", file.number());
}

// A file that the system removes by itself, however the process ends. Not every file system can.
Descriptor open_unnamed([[maybe_unused]] const std::string& target) {
#ifdef O_TMPFILE
  const std::filesystem::path folder = (std::filesystem::path(".") / target).parent_path();
  Descriptor file(::open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666));
  if (file.is_open() && ::access(handle_of(file).c_str(), F_OK) == 0) return file;
#endif
  return {};
}

// Offers hidden names beside `target` until `take` succeeds. Empty, with errno set, if it fails.
// Not mkstemp: its mode 0600 could be widened only by reading the umask, which races with threads.
template <class Take>
std::string take_hidden_name(const std::string& target, const Take& take) {
  const std::filesystem::path folder = std::filesystem::path(target).parent_path();
  for (int attempt = 0;; ++attempt) {
    std::string name =
        (folder / fmt::format(".shapewright-{}-{}.tmp", ::getpid(), attempt)).string();
    if (take(name.c_str())) return name;
    if (errno != EEXIST) return {};
  }
}

}  // namespace

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)), target_(path_) {
  if (path_.empty() || path_.find('\0') != std::string::npos) fail(EINVAL);
  struct stat status{};
  if (::stat(path_.c_str(), &status) != 0) {
    create_temporary();
    return;
  }
  if (!S_ISREG(status.st_mode)) {
    file_ = Descriptor(::open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
    if (!file_.is_open()) fail(errno);
    return;
  }
  // A rename would replace a read-only file without complaint.
  if (::access(path_.c_str(), W_OK) != 0) fail(errno);
  std::error_code error;
  target_ = std::filesystem::canonical(path_, error).string();
  if (error) fail(error.value());
  create_temporary();
  ::fchmod(file_.number(), status.st_mode & 0777U);
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty() && temporary_ != handle_of(file_)) ::unlink(temporary_.c_str());
}

void AtomicFile::create_temporary() {
  file_ = open_unnamed(target_);
  temporary_ =
      file_.is_open() ? handle_of(file_) : take_hidden_name(target_, [&](const char* name) {
        file_ = Descriptor(::open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
        return file_.is_open();
      });
  if (temporary_.empty()) fail(errno);
}

void AtomicFile::write(std::string_view bytes) {
  constexpr std::size_t kBufferBytes = std::size_t{1} << 16;
  if (pending_.size() + bytes.size() <= kBufferBytes) {
    pending_ += bytes;
    return;
  }
  check_interrupt();
  write_through(pending_);
  pending_.clear();
  write_through(bytes);
}

void AtomicFile::commit() {
  write_through(pending_);
  pending_.clear();
  if (temporary_.empty()) return;
  // Without the sync, a power cut could leave an empty file in place of the only copy of a model.
  if (::fsync(file_.number()) != 0 && errno != EINVAL) fail(errno);
  const HeldSignals held;
  if (temporary_ == handle_of(file_)) {
    // A link cannot replace a file, so the rename is still needed.
    temporary_ = take_hidden_name(target_, [&](const char* name) {
      return ::linkat(AT_FDCWD, temporary_.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    });
    if (temporary_.empty()) fail(errno);
  }
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
  temporary_.clear();
}

void AtomicFile::write_through(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file_.number(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail(errno);
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
    if (!bytes.empty()) check_interrupt_now();
  }
}

void AtomicFile::fail(int error) const {
  if (error == EINTR) check_interrupt_now();
  const std::string cause = error == ENOENT ? "its folder does not exist"
                                            : to_lower(std::generic_category().message(error));
  throw FileError(fmt::format("cannot write {}: {}", quote(path_), cause));
}

}  // namespace shapewright
