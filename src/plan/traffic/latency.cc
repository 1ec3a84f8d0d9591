#include "plan/traffic/latency.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>

#include "io/table/cell.h"

namespace shapewright {

std::optional<std::size_t> find_latency_column(const Table& table) {
  constexpr auto kWords = std::to_array<std::string_view>({"latency", "延迟", "时延", "耗时"});
  for (std::size_t i = 0; i < table.columns().size(); ++i) {
    const std::string key = name_key(table.columns()[i]);
    if (std::ranges::any_of(kWords, [&](auto word) { return key.find(word) != std::string::npos; }))
      return i;
  }
  return std::nullopt;
}

void LatencyHistogram::add(double value, std::int64_t count) {
  if (count == 0) return;
  // The exponent and ten bits of the fraction: ordered as the values are, and 0.1% wide at most.
  constexpr unsigned kDroppedBits = 52 - 10;
  value = std::abs(value);  // -0.0
  Bin& bin = bins_[static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(value) >> kDroppedBits)];
  bin.count += count;
  bin.largest = std::max(bin.largest, value);
  requests_ += count;
  mean_ += (value - mean_) * (static_cast<double>(count) / static_cast<double>(requests_));
}

std::optional<LatencySummary> LatencyHistogram::summary(std::string group) const {
  if (requests_ == 0) return std::nullopt;
  LatencySummary result = {.group = std::move(group), .requests = requests_, .mean = mean_};
  std::int64_t below = 0;
  for (const auto& [key, bin] : std::map(bins_.begin(), bins_.end())) {
    if (below < nearest_rank(requests_, 50)) result.p50 = bin.largest;
    if (below < nearest_rank(requests_, 99)) result.p99 = bin.largest;
    result.max = bin.largest;
    below += bin.count;
  }
  return result;
}

}  // namespace shapewright
