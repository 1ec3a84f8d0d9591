#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "shapewright/traffic_report.h"

// Elements that padding adds. Every call may throw SizeOverflowError.

namespace shapewright {

std::int64_t count_elements(std::span<const std::int64_t> sizes);
PaddingWaste waste_of(std::int64_t total_padded, std::int64_t useful);

/// Pads each run of `batch_size` requests to its own largest sizes.
class BatchPadding {
 public:
  BatchPadding(std::int64_t batch_size, std::size_t rank)
      : batch_size_(batch_size), largest_(rank) {}

  void add(std::span<const std::int64_t> sizes, std::int64_t count);
  /// The last batch may be short.
  std::int64_t total_padded() const;

 private:
  std::int64_t batch_size_;
  std::vector<std::int64_t> largest_;  // in the open batch
  std::int64_t filled_ = 0;
  std::int64_t closed_ = 0;
};

/// Sorted and distinct. Throws UsageError unless they suit requests of `rank` sizes.
std::vector<std::vector<std::int64_t>> checked_boundaries(
    std::vector<std::vector<std::int64_t>> boundaries, std::size_t rank);

/// Fills in `useful`, `pad_to_max`, `to_boundaries` and `above_top`, given `requests`, `sizes` and
/// `boundaries`.
void add_padding(TrafficReport& report, std::span<const ShapeCount> shapes);

}  // namespace shapewright
