#include "deploy/traffic/tally.h"

#include <algorithm>
#include <cstdlib>

namespace shapewright {

void HalvedTally::add(std::size_t shape, std::int64_t count) {
  constexpr std::size_t kMostRuns = std::size_t{1} << 19U;
  whole_.add(shape, count);
  if (first_runs_.size() < kMostRuns) {
    first_runs_.push_back({shape, count});
    return;
  }
  // Each is an eighth further on, and the middle only moves forward, so about seven are alive.
  const std::int64_t last = checkpoints_.empty() ? 0 : checkpoints_.back().requests;
  if (whole_.requests - last <= last / 8) return;
  checkpoints_.push_back(whole_);
  while (checkpoints_.size() > 1 && checkpoints_[1].requests <= whole_.requests / 2)
    checkpoints_.pop_front();
}

Tally HalvedTally::first_half() const {
  const std::int64_t half = whole_.requests / 2;
  Tally tally;
  for (const Run& run : first_runs_) {
    tally.add(run.shape, std::min(run.count, half - tally.requests));
    if (tally.requests == half) return tally;
  }
  return *std::ranges::min_element(checkpoints_, {}, [&](const Tally& checkpoint) {
    return std::abs(checkpoint.requests - half);
  });
}

}  // namespace shapewright
