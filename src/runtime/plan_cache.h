#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "shapewright/session.h"

namespace shapewright::runtime {

/// What has been worked out for some dtypes, formats and dims, which make up the key. It forgets
/// the least recently used. Several threads may use it at once, and a hit allocates nothing.
template <class Value>
class PlanCache {
 public:
  explicit PlanCache(std::size_t capacity) : capacity_(capacity) {}

  /// `make()` runs under the lock, so once however many threads ask. It takes microseconds.
  template <class Make>
  std::shared_ptr<const Value> get(const Sizes& key, bool& was_hit, const Make& make) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(key);
    was_hit = found != entries_.end();
    ++(was_hit ? statistics_.hits : statistics_.misses);
    if (was_hit) {
      order_.splice(order_.begin(), order_, found->second.place);
      return found->second.value;
    }
    auto value = std::make_shared<const Value>(make());
    // Both nodes exist before either container changes.
    Order place(1);
    place.front() = &entries_.emplace(key, Entry{value, place.begin()}).first->first;
    order_.splice(order_.begin(), place);
    if (entries_.size() > capacity_) {
      entries_.erase(entries_.find(*order_.back()));
      order_.pop_back();
      ++statistics_.evictions;
    }
    return value;
  }

  CacheStatistics statistics() const {
    const std::lock_guard lock(mutex_);
    CacheStatistics copy = statistics_;
    copy.size = entries_.size();
    return copy;
  }

 private:
  using Order = std::list<const Sizes*>;
  struct Entry {
    std::shared_ptr<const Value> value;
    Order::iterator place;
  };
  struct Hash {
    std::size_t operator()(const Sizes& key) const {
      std::uint64_t hash = 0;
      for (const std::int64_t word : key) hash = hash * 1000003 + static_cast<std::uint64_t>(word);
      return hash;
    }
  };

  std::size_t capacity_;
  mutable std::mutex mutex_;
  std::unordered_map<Sizes, Entry, Hash> entries_;
  Order order_;
  CacheStatistics statistics_;
};

}  // namespace shapewright::runtime
