#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

// The problem that the greedy methods and the search share: offsets for blocks with lifetimes.

namespace shapewright::memory {

/// Live on [lower, upper).
struct Block {
  std::int64_t lower = 0;
  std::int64_t upper = 0;
  std::int64_t size = 0;
  std::int64_t alignment = 1;

  friend bool operator==(const Block&, const Block&) = default;
};

using Offsets = std::vector<std::int64_t>;

inline std::int64_t align_up(std::int64_t offset, std::int64_t alignment) {
  return alignment == 1 ? offset : (offset + alignment - 1) / alignment * alignment;
}

/// The highest end of any block.
std::int64_t height_of(std::span<const Block> blocks, const Offsets& offsets);

/// Blocks whose time is counted in sections: the sets of blocks that are live together and are not
/// part of a larger such set. Two blocks share a section if and only if they shared a moment.
struct Sections {
  /// Takes blocks with a size and a lifetime, ordered by `lower`, and keeps their order.
  explicit Sections(std::span<const Block> timed);

  std::vector<Block> blocks;
  /// The bytes live in each section.
  std::vector<std::int64_t> live;
};

/// Finds the blocks that share a section. It takes memory in proportion to entries_for().
class Neighbours {
 public:
  static std::int64_t entries_for(const Sections& sections);
  explicit Neighbours(const Sections& sections);

  std::span<const std::uint32_t> in(std::int64_t section) const {
    const auto s = static_cast<std::size_t>(section);
    return std::span(members_).subspan(begins_[s], begins_[s + 1] - begins_[s]);
  }
  /// The first block that starts in this section or a later one.
  std::uint32_t first_from(std::int64_t section) const {
    return firsts_[static_cast<std::size_t>(section)];
  }

  /// Visits each block that is live somewhere in [lower, upper), and returns their number.
  template <class Visit>
  std::int64_t for_each(std::int64_t lower, std::int64_t upper, const Visit& visit) const {
    for (const std::uint32_t block : in(lower)) visit(block);
    const std::uint32_t end = first_from(upper);
    for (std::uint32_t block = first_from(lower + 1); block < end; ++block) visit(block);
    return std::ssize(in(lower)) + end - first_from(lower + 1);
  }

 private:
  std::vector<std::size_t> begins_;
  std::vector<std::uint32_t> members_;
  std::vector<std::uint32_t> firsts_;
};

}  // namespace shapewright::memory
