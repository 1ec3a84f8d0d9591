#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <vector>

#include "deploy/memory/packing.h"

namespace shapewright::memory {

/// A complete search for a layout within a capacity.
///
/// It builds layouts from the bottom up, and only those in which every block rests on another or on
/// the ground: any layout can be shaken down into one. Each decision takes a block that could lie
/// in a dip of the floor, and either places it there or rules that out. A section whose waiting
/// blocks no longer fit above its floor ends the branch, and parts that no waiting block joins are
/// searched apart. These ideas are from Moffitt, "MiniMalloc" (ASPLOS 2023). Beyond them, attempts
/// are short and varied, and turn first to the sections where earlier ones failed.
class Search {
 public:
  enum class Outcome : std::uint8_t { kFound, kImpossible, kGaveUp };

  Search(const Sections& sections, const Neighbours& neighbours);
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;

  /// Starts afresh, and gives up after that many dead ends or once steps() reaches `step_limit`.
  Outcome attempt(std::int64_t capacity, std::int64_t dead_ends, std::int64_t step_limit);
  /// After kFound.
  const Offsets& offsets() const { return lowest_; }
  /// The work of all attempts, in visits to a block or a section.
  std::int64_t steps() const { return steps_; }

 private:
  enum Status : std::int64_t {
    kResting,   // it would rest on something at `lowest_`
    kFloating,  // it must rest on a block that is not placed yet
    kPlaced,
  };
  /// The sections [lower, upper).
  struct Span {
    std::int64_t lower = 0;
    std::int64_t upper = 0;
  };
  struct Decision {
    std::uint32_t block = 0;
    Span part;
    std::size_t trail_size = 0;
  };
  struct Pick {
    Span dip;
    /// Empty if every block at the dip's level is floating.
    std::optional<std::int64_t> section;
    /// The least free section is decided first.
    double freedom = 0;
  };

  void restart(std::int64_t capacity);
  void set(std::int64_t& cell, std::int64_t value);
  void undo(std::size_t trail_size);
  void lift(std::uint32_t block, std::int64_t offset, Status status);
  bool settle();
  bool place(std::uint32_t block);
  bool rule_out(std::uint32_t block);
  bool flood(Span dip);
  std::optional<Span> next_part(std::int64_t from);
  Pick pick_in_part(Span part);
  Pick pick_in_dip(Span dip);
  std::uint32_t best_block(const Pick& pick);

  const Sections& sections_;
  const std::vector<Block>& blocks_;
  const Neighbours& neighbours_;
  std::int64_t capacity_ = 0;

  // By block: the lowest offset that it can still take, and its Status.
  Offsets lowest_;
  std::vector<std::int64_t> status_;
  // By section: the least `lowest_` of its waiting blocks, their bytes, and how many of them go on
  // into the next section.
  std::vector<std::int64_t> floor_;
  std::vector<std::int64_t> waiting_;
  std::vector<std::int64_t> crossing_;
  // The old values of the cells above.
  std::vector<std::pair<std::int64_t*, std::int64_t>> trail_;

  // The sections whose floor may be out of date, and for each a block that last lay on it.
  Span stale_;
  std::vector<std::uint32_t> witness_;
  // Scratch: by how much the number of candidates changes at each section.
  std::vector<int> starts_;

  // By block, drawn anew for each attempt; and by section, the dead ends that it caused.
  std::vector<double> priority_;
  std::vector<double> failures_;
  std::mt19937_64 random_;
  std::int64_t steps_ = 0;
};

}  // namespace shapewright::memory
