#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace shapewright {

/// Numbers distinct shapes of one rank from 0, in the order in which they first appear.
class ShapeIndex {
 public:
  explicit ShapeIndex(std::size_t rank) : rank_(rank), slots_(kFirstSlots) {}

  /// A new shape gets the number `size()`.
  std::size_t number(std::span<const std::int64_t> shape);
  std::size_t size() const { return size_; }
  std::span<const std::int64_t> operator[](std::size_t number) const {
    return std::span(sizes_).subspan(number * rank_, rank_);
  }

 private:
  static constexpr std::size_t kFirstSlots = 1024;

  std::uint32_t& slot_of(std::span<const std::int64_t> shape);

  std::size_t rank_;
  std::size_t size_ = 0;
  std::vector<std::int64_t> sizes_;
  std::vector<std::uint32_t> slots_;  // an open hash table of numbers plus 1
};

}  // namespace shapewright
