#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace shapewright {

/// Models a cache of numbered shapes that evicts the least recently used.
class LruCache {
 public:
  explicit LruCache(std::int64_t capacity) : room_(capacity) {}

  /// Whether the shape was there. It is afterwards.
  bool use(std::size_t shape) {
    const std::size_t entry = shape + 1;
    if (entry >= ring_.size()) ring_.resize(entry + 1);
    const bool hit = ring_[entry].is_held;
    if (hit) {
      unlink(entry);
    } else if (room_ > 0) {
      --room_;
    } else {
      unlink(ring_[0].newer);
    }
    ring_[entry] = {.older = ring_[0].older, .newer = 0, .is_held = true};
    ring_[ring_[0].older].newer = entry;
    ring_[0].older = entry;
    return hit;
  }

 private:
  struct Entry {
    std::size_t older = 0;
    std::size_t newer = 0;
    bool is_held = false;
  };

  void unlink(std::size_t entry) {
    Entry& gone = ring_[entry];
    ring_[gone.older].newer = gone.newer;
    ring_[gone.newer].older = gone.older;
    gone.is_held = false;
  }

  std::int64_t room_;
  std::vector<Entry> ring_;  // entry 0 holds no shape: it joins the newest to the oldest
};

}  // namespace shapewright
