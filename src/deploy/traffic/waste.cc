#include "deploy/traffic/waste.h"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "base/checked.h"

namespace shapewright {
namespace {

using Sizes = std::vector<std::int64_t>;

// Each size by itself. A size that never varies, such as an image's 3 channels, needs no boundary.
std::optional<std::int64_t> pad_each_size(Sizes sizes, const TrafficReport& report) {
  const auto varies = [](const SizeSummary& column) { return column.min != column.max; };
  const bool any_varies = std::ranges::any_of(report.sizes, varies);
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (any_varies && !varies(report.sizes[i])) continue;
    const auto boundary = std::ranges::lower_bound(report.boundaries, sizes[i], {},
                                                   [](const Sizes& one) { return one[0]; });
    if (boundary == report.boundaries.end()) return std::nullopt;
    sizes[i] = boundary->front();
  }
  return count_elements(sizes);
}

std::optional<std::int64_t> pad_to_smallest_shape(const Sizes& sizes, const TrafficReport& report) {
  std::optional<std::int64_t> least;
  for (const Sizes& boundary : report.boundaries) {
    if (std::ranges::equal(sizes, boundary, std::less_equal()))
      least = std::min(least.value_or(kInt64Max), count_elements(boundary));
  }
  return least;
}

}  // namespace

std::int64_t count_elements(std::span<const std::int64_t> sizes) {
  std::int64_t product = 1;
  for (const std::int64_t size : sizes) product = checked_mul(product, size);
  return product;
}

PaddingWaste waste_of(std::int64_t total_padded, std::int64_t useful) {
  const std::int64_t wasted = total_padded - useful;
  return {total_padded, wasted,
          wasted == 0 ? 0 : static_cast<double>(wasted) / static_cast<double>(total_padded)};
}

void BatchPadding::add(std::span<const std::int64_t> sizes, std::int64_t count) {
  for (std::size_t i = 0; i < sizes.size(); ++i)
    largest_[i] = filled_ == 0 ? sizes[i] : std::max(largest_[i], sizes[i]);
  const std::int64_t taken = std::min(count, batch_size_ - filled_);
  filled_ += taken;
  if (filled_ < batch_size_) return;
  closed_ = total_padded();
  // The rest fill batches of their own shape.
  const std::int64_t rest = count - taken;
  filled_ = rest % batch_size_;
  closed_ = checked_add(closed_, checked_mul(rest - filled_, count_elements(sizes)));
  std::ranges::copy(sizes, largest_.begin());
}

std::int64_t BatchPadding::total_padded() const {
  return checked_add(closed_, checked_mul(filled_, count_elements(largest_)));
}

std::vector<Sizes> checked_boundaries(std::vector<Sizes> boundaries, std::size_t rank) {
  for (const Sizes& boundary : boundaries) {
    const std::string text = fmt::format("{}", fmt::join(boundary, "x"));
    if (boundary.size() != boundaries[0].size())
      throw UsageError("boundaries must be all numbers, or all shapes with as many dims");
    if (boundary.size() != 1 && boundary.size() != rank) {
      throw UsageError(fmt::format("the boundary {} has {} dims, but a request has {}", text,
                                   boundary.size(), rank));
    }
    if (std::ranges::min(boundary) < 1)
      throw UsageError(fmt::format("the boundary {} is not positive", text));
  }
  std::ranges::sort(boundaries);
  boundaries.erase(std::unique(boundaries.begin(), boundaries.end()), boundaries.end());
  return boundaries;
}

void add_padding(TrafficReport& report, std::span<const ShapeCount> shapes) {
  std::int64_t largest = 1;
  for (const SizeSummary& column : report.sizes) largest = checked_mul(largest, column.max);
  const std::int64_t to_max = checked_mul(largest, report.requests);
  // No more than `to_max`, so it fits.
  for (const ShapeCount& shape : shapes) report.useful += count_elements(shape.sizes) * shape.count;
  report.pad_to_max = waste_of(to_max, report.useful);
  if (report.boundaries.empty()) return;

  std::int64_t total = 0;
  for (const ShapeCount& shape : shapes) {
    const std::optional<std::int64_t> padded = report.boundaries[0].size() == 1
                                                   ? pad_each_size(shape.sizes, report)
                                                   : pad_to_smallest_shape(shape.sizes, report);
    if (!padded) report.above_top += shape.count;
    total = checked_add(total, checked_mul(padded.value_or(largest), shape.count));
  }
  report.to_boundaries = waste_of(total, report.useful);
}

}  // namespace shapewright
