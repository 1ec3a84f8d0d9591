#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

namespace shapewright {

/// How many requests each shape has, by its number, among the first `requests` of a log.
struct Tally {
  std::vector<std::int64_t> counts;
  std::int64_t requests = 0;

  /// The caller sees to it that the total fits.
  void add(std::size_t shape, std::int64_t count) {
    if (shape >= counts.size()) counts.resize(shape + 1);
    counts[shape] += count;
    requests += count;
  }
};

/// Counts a log whose length is not known beforehand, and its first half, in bounded memory. It
/// keeps the order of the first requests, and after those a few tallies from along the way.
class HalvedTally {
 public:
  void add(std::size_t shape, std::int64_t count);
  const Tally& whole() const { return whole_; }
  /// Exact for up to a million rows; beyond that, it ends within 3% of the log from the middle.
  Tally first_half() const;

 private:
  struct Run {
    std::size_t shape;
    std::int64_t count;
  };

  Tally whole_;
  std::deque<Run> first_runs_;
  std::deque<Tally> checkpoints_;
};

}  // namespace shapewright
