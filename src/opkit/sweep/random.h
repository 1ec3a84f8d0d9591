#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

namespace shapewright::opkit::test {

/// SplitMix64. The standard library's distributions differ between implementations, and a seed must
/// name the same case on every machine.
class Random {
 public:
  explicit Random(std::initializer_list<std::int64_t> seeds) {
    for (const std::int64_t seed : seeds) state_ = next() ^ static_cast<std::uint64_t>(seed);
  }

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
  }
  /// In [0, 1).
  double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  std::size_t below(std::size_t end) { return next() % end; }
  template <class T>
  const T& pick(const std::vector<T>& items) {
    return items[below(items.size())];
  }

 private:
  std::uint64_t state_ = 0;
};

}  // namespace shapewright::opkit::test
