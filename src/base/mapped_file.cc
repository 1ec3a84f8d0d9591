#include "base/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "base/descriptor.h"
#include "base/interruptible_read.h"
#include "base/text.h"
#include "shapewright/error.h"

namespace shapewright {
namespace {

// Protobuf's own limit on a message, which also ends an endless stream.
constexpr std::size_t kMaxStreamBytes = std::size_t{1} << 31;

[[noreturn]] void fail(const std::string& path, std::string_view cause) {
  throw FileError(fmt::format("cannot read {}: {}", quote(path), cause));
}

[[noreturn]] void fail_with_errno(const std::string& path) {
  const int error = errno;
  fail(path, error == ENOENT ? "no such file" : to_lower(std::generic_category().message(error)));
}

std::string read_stream(const Descriptor& file, const std::string& path) {
  std::string bytes;
  std::string chunk(std::size_t{1} << 16, '\0');
  for (;;) {
    const ssize_t count = read_interruptibly(file, chunk);
    if (count == 0) return bytes;
    if (count < 0) fail_with_errno(path);
    const auto size = static_cast<std::size_t>(count);
    if (bytes.size() + size > kMaxStreamBytes) fail(path, "the stream is longer than 2 GiB");
    bytes.append(chunk, 0, size);
  }
}

}  // namespace

MappedFile MappedFile::open(const std::string& path) {
  if (path.find('\0') != std::string::npos) fail(path, "the name holds a NUL character");
  const Descriptor file = open_interruptibly(path);
  struct stat status{};
  if (!file.is_open() || ::fstat(file.number(), &status) != 0) fail_with_errno(path);
  if (S_ISDIR(status.st_mode)) fail(path, "it is a directory, not a file");
  if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) fail(path, "it is a device, not a file");

  if (S_ISREG(status.st_mode) && status.st_size > 0) {
    const auto size = static_cast<std::size_t>(status.st_size);
    void* mapping = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0);
    if (mapping != MAP_FAILED) {
      MappedFile mapped;
      mapped.mapping_ = mapping;
      mapped.mapped_size_ = size;
      return mapped;
    }
    // Any other failure is a file system that cannot map, and reading still works there.
    if (errno == ENOMEM) fail_with_errno(path);
  }
  return from_bytes(read_stream(file, path));
}

MappedFile MappedFile::from_bytes(std::string bytes) {
  MappedFile file;
  file.buffer_ = std::move(bytes);
  return file;
}

MappedFile::MappedFile(MappedFile&& other) noexcept
    : mapping_(std::exchange(other.mapping_, nullptr)),
      mapped_size_(other.mapped_size_),
      buffer_(std::move(other.buffer_)) {}

MappedFile::~MappedFile() {
  if (mapping_ != nullptr) ::munmap(mapping_, mapped_size_);
}

std::string_view MappedFile::bytes() const {
  if (mapping_ == nullptr) return buffer_;
  return {static_cast<const char*>(mapping_), mapped_size_};
}

void MappedFile::release_pages() const {
  if (mapping_ != nullptr) ::madvise(mapping_, mapped_size_, MADV_DONTNEED);
}

}  // namespace shapewright
