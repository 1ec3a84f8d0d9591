#pragma once

#include <algorithm>
#include <cstddef>
#include <memory_resource>
#include <span>
#include <string_view>
#include <utility>

#include "base/mapped_file.h"

namespace shapewright {

/// Bytes that stay where they are until the arena goes.
class Arena {
 public:
  std::span<char> allocate(std::size_t size) {
    if (size == 0) return {};
    return {static_cast<char*>(memory_.allocate(size, 1)), size};
  }

  std::string_view copy(std::string_view bytes) {
    const std::span<char> space = allocate(bytes.size());
    std::ranges::copy(bytes, space.begin());
    return {space.data(), space.size()};
  }

 private:
  std::pmr::monotonic_buffer_resource memory_{std::size_t{1} << 14};
};

/// What the views in a module point into: its file, and what was decoded from that.
struct FileStorage {
  explicit FileStorage(MappedFile opened) : file(std::move(opened)) {}

  MappedFile file;
  Arena arena;
};

}  // namespace shapewright
