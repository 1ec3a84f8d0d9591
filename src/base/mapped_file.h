#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace shapewright {

/// The read-only contents of a file. A regular file is mapped, so only the pages that are touched
/// cost anything; a pipe is read into memory.
class MappedFile {
 public:
  /// Throws FileError.
  static MappedFile open(const std::string& path);
  static MappedFile from_bytes(std::string bytes);

  MappedFile(MappedFile&& other) noexcept;
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  MappedFile& operator=(MappedFile&&) = delete;
  ~MappedFile();

  std::string_view bytes() const;
  /// Takes the mapped pages out of this process's resident memory. They stay readable.
  void release_pages() const;

 private:
  MappedFile() = default;

  void* mapping_ = nullptr;
  std::size_t mapped_size_ = 0;
  std::string buffer_;
};

}  // namespace shapewright
