#include "deploy/memory/search.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "base/interrupt.h"

namespace shapewright::memory {
namespace {

// How a block is chosen: by the logarithm of its length, plus a random share of that of its size,
// plus noise, plus a bonus for each end that meets the dip's wall and another if it is level there.
constexpr double kNoise = 0.7;
constexpr double kWallBonus = 0.5;
constexpr double kLevelBonus = 1;
// How a section is chosen: room to spare, as a share of the capacity, counts as so many candidates.
constexpr double kCandidatesPerCapacity = 20;
// The weight that a failure keeps from one attempt to the next.
constexpr double kMemory = 0.85;

}  // namespace

Search::Search(const Sections& sections, const Neighbours& neighbours)
    : sections_(sections),
      blocks_(sections.blocks),
      neighbours_(neighbours),
      lowest_(blocks_.size()),
      status_(blocks_.size(), kResting),
      floor_(sections.live.size()),
      waiting_(sections.live),
      crossing_(floor_.size()),
      witness_(floor_.size()),
      starts_(floor_.size() + 1),
      priority_(blocks_.size()),
      failures_(floor_.size()) {
  for (std::uint32_t b = 0; b < blocks_.size(); ++b) {
    for (std::int64_t s = blocks_[b].lower; s < blocks_[b].upper; ++s) {
      witness_[s] = b;
      if (s + 1 < blocks_[b].upper) ++crossing_[s];
    }
  }
}

Search::Outcome Search::attempt(std::int64_t capacity, std::int64_t dead_ends,
                                std::int64_t step_limit) {
  if (capacity < std::ranges::max(sections_.live)) return Outcome::kImpossible;
  restart(capacity);
  std::vector<Decision> decisions;
  for (std::optional<Span> part = next_part(0); part; part = next_part(part->lower)) {
    check_interrupt();
    if (steps_ >= step_limit) return Outcome::kGaveUp;
    const Pick pick = pick_in_part(*part);
    if (pick.section) decisions.push_back({best_block(pick), *part, trail_.size()});
    bool holds = pick.section ? place(decisions.back().block) : flood(pick.dip);
    while (!holds) {
      // What was decided in the parts before this one has no bearing on it.
      while (!decisions.empty() && decisions.back().part.upper <= part->lower) decisions.pop_back();
      if (decisions.empty()) return Outcome::kImpossible;
      if (--dead_ends < 0) return Outcome::kGaveUp;
      const Decision last = decisions.back();
      decisions.pop_back();
      undo(last.trail_size);
      part = last.part;
      holds = rule_out(last.block);
    }
  }
  return Outcome::kFound;
}

void Search::restart(std::int64_t capacity) {
  undo(0);
  capacity_ = capacity;
  const auto uniform = [&] { return static_cast<double>(random_() >> 11U) * 0x1p-53; };
  const double by_size = uniform();
  const double noise = kNoise * uniform();
  for (std::size_t b = 0; b < blocks_.size(); ++b) {
    const Block& block = blocks_[b];
    priority_[b] = std::log(static_cast<double>(block.upper - block.lower)) +
                   by_size * std::log(static_cast<double>(block.size)) + noise * uniform();
  }
  for (double& failures : failures_) failures *= kMemory;
  steps_ += 16 * std::ssize(blocks_);
}

void Search::set(std::int64_t& cell, std::int64_t value) {
  trail_.emplace_back(&cell, cell);
  cell = value;
}

void Search::undo(std::size_t trail_size) {
  steps_ += 2 * static_cast<std::int64_t>(trail_.size() - trail_size);
  for (; trail_.size() > trail_size; trail_.pop_back()) *trail_.back().first = trail_.back().second;
}

void Search::lift(std::uint32_t block, std::int64_t offset, Status status) {
  set(lowest_[block], offset);
  if (status_[block] != status) set(status_[block], status);
  stale_ = {std::min(stale_.lower, blocks_[block].lower),
            std::max(stale_.upper, blocks_[block].upper)};
}

// Brings the stale floors up to date; false if a section no longer fits.
bool Search::settle() {
  steps_ += stale_.upper - stale_.lower;
  for (std::int64_t s = stale_.lower; s < stale_.upper; ++s) {
    std::uint32_t& witness = witness_[s];
    if (waiting_[s] == 0 || (status_[witness] != kPlaced && lowest_[witness] == floor_[s]))
      continue;
    std::int64_t floor = kInt64Max;
    for (const std::uint32_t b : neighbours_.in(s)) {
      ++steps_;
      if (status_[b] == kPlaced || lowest_[b] >= floor) continue;
      witness = b;
      floor = lowest_[b];
      if (floor == floor_[s]) break;
    }
    if (floor > capacity_ - waiting_[s]) {
      failures_[s] += 1;
      return false;
    }
    if (floor != floor_[s]) set(floor_[s], floor);
  }
  return true;
}

bool Search::place(std::uint32_t block) {
  const Block& placed = blocks_[block];
  set(status_[block], kPlaced);
  for (std::int64_t s = placed.lower; s < placed.upper; ++s) {
    set(waiting_[s], waiting_[s] - placed.size);
    if (s + 1 < placed.upper) set(crossing_[s], crossing_[s] - 1);
  }
  stale_ = {placed.lower, placed.upper};
  const std::int64_t top = lowest_[block] + placed.size;
  steps_ += neighbours_.for_each(placed.lower, placed.upper, [&](std::uint32_t b) {
    const std::int64_t offset = align_up(top, blocks_[b].alignment);
    if (status_[b] != kPlaced && offset >= lowest_[b]) lift(b, offset, kResting);
  });
  return settle();
}

// The block does not lie at its lowest offset, so it rests on a neighbour that is still waiting.
bool Search::rule_out(std::uint32_t block) {
  const Block& ruled = blocks_[block];
  const std::int64_t level = lowest_[block];
  std::int64_t support = capacity_;
  steps_ += neighbours_.for_each(ruled.lower, ruled.upper, [&](std::uint32_t b) {
    if (status_[b] != kPlaced && blocks_[b] != ruled)
      support = std::min(support, lowest_[b] + blocks_[b].size);
  });
  if (support > capacity_ - ruled.size) {
    failures_[ruled.lower] += 1;
    return false;
  }
  stale_ = {ruled.lower, ruled.upper};
  // Its twins would only repeat the failure.
  for (const std::uint32_t b : neighbours_.in(ruled.lower)) {
    if (status_[b] != kPlaced && lowest_[b] == level && blocks_[b] == ruled)
      lift(b, align_up(support, ruled.alignment), kFloating);
  }
  return settle();
}

// Nothing can rest at the dip's level, so the lowest of its blocks rests on one that starts higher.
bool Search::flood(Span dip) {
  const std::int64_t level = floor_[dip.lower];
  std::int64_t support = capacity_;
  steps_ += 2 * neighbours_.for_each(dip.lower, dip.upper, [&](std::uint32_t b) {
    if (status_[b] != kPlaced && lowest_[b] > level)
      support = std::min(support, lowest_[b] + blocks_[b].size);
  });
  stale_ = dip;
  neighbours_.for_each(dip.lower, dip.upper, [&](std::uint32_t b) {
    if (status_[b] != kPlaced && lowest_[b] == level)
      lift(b, align_up(support, blocks_[b].alignment), kFloating);
  });
  return settle();
}

// The first run of sections from there on that waiting blocks join.
std::optional<Search::Span> Search::next_part(std::int64_t from) {
  Span part{from, from};
  while (part.lower < std::ssize(waiting_) && waiting_[part.lower] == 0) ++part.lower;
  if (part.lower == std::ssize(waiting_)) return std::nullopt;
  for (part.upper = part.lower + 1; crossing_[part.upper - 1] > 0;) ++part.upper;
  steps_ += part.upper - from;
  return part;
}

// A dip is a level run of floor with higher floor on both sides. Its blocks lie wholly within it.
Search::Pick Search::pick_in_part(Span part) {
  std::optional<Pick> best;
  for (Span run{part.lower, part.lower}; run.lower < part.upper; run.lower = run.upper) {
    const std::int64_t level = floor_[run.lower];
    while (run.upper < part.upper && floor_[run.upper] == level) ++run.upper;
    if ((run.lower > part.lower && floor_[run.lower - 1] < level) ||
        (run.upper < part.upper && floor_[run.upper] < level))
      continue;
    const Pick pick = pick_in_dip(run);
    if (!pick.section) return pick;
    if (!best || pick.freedom < best->freedom) best = pick;
  }
  steps_ += part.upper - part.lower;
  return *best;
}

Search::Pick Search::pick_in_dip(Span dip) {
  const std::int64_t level = floor_[dip.lower];
  std::fill(starts_.begin() + dip.lower, starts_.begin() + dip.upper, 0);
  const std::uint32_t first = neighbours_.first_from(dip.lower);
  const std::uint32_t end = neighbours_.first_from(dip.upper);
  for (std::uint32_t b = first; b < end; ++b) {
    if (status_[b] != kResting || lowest_[b] != level) continue;
    ++starts_[blocks_[b].lower];
    if (blocks_[b].upper < dip.upper) --starts_[blocks_[b].upper];
  }
  steps_ += end - first + 2 * (dip.upper - dip.lower);
  Pick pick{dip};
  int candidates = 0;
  for (std::int64_t s = dip.lower; s < dip.upper; ++s) {
    candidates += starts_[s];
    if (candidates == 0) continue;
    const std::int64_t slack = capacity_ - level - waiting_[s];
    const double spare = static_cast<double>(slack) / static_cast<double>(capacity_);
    const double choices = candidates + (slack > 0 ? 1 + kCandidatesPerCapacity * spare : 0);
    const double freedom = choices / (1 + failures_[s]);
    if (!pick.section || freedom < pick.freedom) pick = {dip, s, freedom};
  }
  return pick;
}

std::uint32_t Search::best_block(const Pick& pick) {
  std::uint32_t best = 0;
  double best_score = -1;
  const std::int64_t level = floor_[*pick.section];
  const auto bonus = [&](std::int64_t wall, std::int64_t top) {
    const bool is_level = wall >= 0 && wall < std::ssize(floor_) && floor_[wall] == top;
    return kWallBonus + (is_level ? kLevelBonus : 0);
  };
  for (const std::uint32_t b : neighbours_.in(*pick.section)) {
    ++steps_;
    if (status_[b] != kResting || lowest_[b] != level) continue;
    const Block& block = blocks_[b];
    double score = priority_[b];
    if (block.lower == pick.dip.lower) score += bonus(block.lower - 1, level + block.size);
    if (block.upper == pick.dip.upper) score += bonus(block.upper, level + block.size);
    if (score <= best_score) continue;
    best = b;
    best_score = score;
  }
  return best;
}

}  // namespace shapewright::memory
