#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "io/arena.h"

namespace shapewright {

/// Numbers distinct names from 0, and keeps one copy of each.
class NameTable {
 public:
  explicit NameTable(Arena& arena) : arena_(&arena) {}

  /// kNoValue for the empty name.
  ValueId number(std::string_view name);
  /// The table's copy of `name`.
  std::string_view keep(std::string_view name) { return (*this)[number(name)]; }
  /// Makes room for `count` more names.
  void reserve(std::size_t count);

  std::string_view operator[](ValueId number) const {
    return number == kNoValue ? std::string_view() : names_[static_cast<std::size_t>(number)];
  }
  std::size_t size() const { return names_.size(); }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    ValueId number = kNoValue;
  };

  Arena* arena_;
  std::vector<std::string_view> names_;
  // Open addressing, at most half full; the size is a power of two.
  std::vector<Slot> slots_;
};

}  // namespace shapewright
