#include "deploy/traffic/latency.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <map>

namespace shapewright {

TimeColumn::TimeColumn(const Table& table, std::size_t column) : table_(&table), column_(column) {
  const std::vector<std::string> words = name_words(table.columns()[column]);
  seconds_ = words.empty() ? 0 : seconds_in(words.back());
  is_named_ = seconds_ != 0;
  for (const std::string& cell : table.sample(column)) {
    const CellNumber number = parse_cell(cell).value_or(CellNumber());
    if (seconds_ == 0) seconds_ = number.seconds;
    has_points_ = has_points_ || (number.mark == '.' && table.options().decimal_mark != ",");
  }
}

std::optional<double> TimeColumn::read() const {
  const std::string_view cell = table_->text(column_);
  const bool is_plain =
      (has_points_ || cell.find('.') + 4 != cell.size()) && (is_named_ || seconds_ == 0);
  if (double value = 0; is_plain) {
    const char* end = std::to_address(cell.end());
    const auto [stop, error] = std::from_chars(std::to_address(cell.begin()), end, value);
    if (error == std::errc() && stop == end && std::isfinite(value)) return value;
  }
  const std::optional<CellNumber> number = table_->number(column_, cell, false);
  if (!number) return std::nullopt;
  if (!is_named_ && (number->seconds == 0) != (seconds_ == 0))
    table_->refuse(
        column_, "differs from others in having a unit; end the column's name with it, as in _ms");
  return static_cast<double>(number->seconds == 0 ? number->value
                                                  : number->value * (number->seconds / seconds_));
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
