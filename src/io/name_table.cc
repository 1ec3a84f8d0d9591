#include "io/name_table.h"

#include <bit>
#include <functional>
#include <utility>

namespace shapewright {

ValueId NameTable::number(std::string_view name) {
  if (name.empty()) return kNoValue;
  reserve(1);
  const auto hash = static_cast<std::uint32_t>(std::hash<std::string_view>()(name));
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t i = hash & mask;; i = (i + 1) & mask) {
    Slot& slot = slots_[i];
    if (slot.number == kNoValue) {
      slot = {hash, static_cast<ValueId>(names_.size())};
      names_.push_back(arena_->copy(name));
      return slot.number;
    }
    if (slot.hash == hash && (*this)[slot.number] == name) return slot.number;
  }
}

void NameTable::reserve(std::size_t count) {
  const std::size_t wanted = 2 * (names_.size() + count);
  if (wanted <= slots_.size()) return;
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(std::bit_ceil(wanted)));
  names_.reserve(slots_.size() / 2);
  const std::size_t mask = slots_.size() - 1;
  for (const Slot& slot : old) {
    if (slot.number == kNoValue) continue;
    std::size_t i = slot.hash & mask;
    while (slots_[i].number != kNoValue) i = (i + 1) & mask;
    slots_[i] = slot;
  }
}

}  // namespace shapewright
