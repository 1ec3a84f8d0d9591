#include "plan/gears/latencies.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string_view>

#include <fmt/format.h>

#include "base/text.h"
#include "io/table/table.h"

namespace shapewright::gears {
namespace {

// The slowest row costs about this much, which keeps nine digits and leaves totals exact.
constexpr int kCostBits = 32;

// In order of preference, as the start or the end of a column's name.
constexpr auto kTimeWords = std::to_array<std::string_view>(
    {"latency", "p50", "median", "mean", "duration", "elapsed", "time", "seconds", "_ms", "_us"});

std::size_t time_column(const Table& table, std::span<const std::size_t> sizes) {
  std::vector<std::size_t> others;
  for (std::size_t i = 0; i < table.columns().size(); ++i) {
    if (std::ranges::count(sizes, i) == 0) others.push_back(i);
  }
  for (const std::string_view word : kTimeWords) {
    for (const std::size_t i : others) {
      const std::string name = to_lower(table.columns()[i]);
      if (name != "timestamp" && (name.starts_with(word) || name.ends_with(word))) return i;
    }
  }
  if (others.size() == 1 || (sizes.empty() && others.size() > 1)) return others.back();
  throw UsageError(fmt::format(
      "--latencies: {} needs the sizes and a column of times called latency", quote(table.name())));
}

// Empty unless the table names them all.
std::vector<std::size_t> size_columns(const Table& table, std::span<const TrafficColumn> columns) {
  std::vector<std::size_t> found;
  for (const TrafficColumn& column : columns) {
    std::optional<std::size_t> index = table.find(column.symbol);
    if (!index) index = table.find(column.column);
    if (!index || !table.has_header()) return {};
    found.push_back(*index);
  }
  return found;
}

std::map<Sizes, std::vector<double>> read_times(Table& table,
                                                std::span<const TrafficColumn> columns) {
  std::vector<std::size_t> sources = size_columns(table, columns);
  const std::size_t time = time_column(table, sources);
  const bool by_position = sources.empty();
  for (std::size_t i = 0; by_position && i < table.columns().size(); ++i) {
    if (i != time) sources.push_back(i);
  }
  std::map<Sizes, std::vector<double>> times;
  while (table.next()) {
    Sizes sizes;
    for (const std::size_t source : sources) table.shape(source, sizes);
    if (sizes.size() != columns.size()) {
      table.fail(fmt::format("it has {} sizes, and a request has {}; name them as in the traffic",
                             sizes.size(), columns.size()));
    }
    if (std::ranges::count(sizes, 0) > 0) table.fail("a gear cannot have the size 0");
    if (table.real(time) <= 0) table.fail("a latency must be above 0");
    times[sizes].push_back(table.real(time));
  }
  if (times.empty()) throw FileError(fmt::format("{} has no latencies", quote(table.name())));
  return times;
}

double median(std::vector<double>& values) {
  std::ranges::sort(values);
  return values[values.size() / 2] / 2 + values[(values.size() - 1) / 2] / 2;
}

}  // namespace

Latencies::Latencies(const std::string& path, std::span<const TrafficColumn> columns) {
  std::vector<std::string> expected = {"latency"};
  for (const TrafficColumn& column : columns) {
    expected.insert(expected.end(), {column.symbol, column.column});
  }
  Table table(path, expected);
  std::map<Sizes, std::vector<double>> times = read_times(table, columns);
  diagnostics_ = table.notes();

  double slowest = 0;
  for (auto& [sizes, values] : times) slowest = std::max(slowest, median(values));
  const int exponent = std::clamp(std::ilogb(slowest), -900, 1023) - kCostBits;
  unit_ = std::ldexp(1.0, exponent);
  for (auto& [sizes, values] : times)
    rows_.push_back({sizes, std::llround(median(values) / unit_)});

  std::vector<std::size_t> varying;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto differs = [&](const Row& row) { return row.sizes[i] != rows_[0].sizes[i]; };
    if (std::ranges::any_of(rows_, differs)) varying.push_back(i);
  }
  if (varying.size() == 1) line_ = varying[0];
}

std::optional<std::int64_t> Latencies::at(std::span<const std::int64_t> sizes) const {
  if (!line_) {
    std::optional<std::int64_t> least;
    for (const Row& row : rows_) {
      if (std::ranges::equal(row.sizes, sizes)) return row.cost;
      if (holds(row.sizes, sizes)) least = std::min(row.cost, least.value_or(row.cost));
    }
    return least;
  }
  if (!holds(rows_.back().sizes, sizes)) return std::nullopt;
  const auto along = [&](const Row& row) { return row.sizes[*line_]; };
  const auto above = std::ranges::lower_bound(rows_, sizes[*line_], {}, along);
  if (above == rows_.begin()) return above->cost;
  const Row& below = *(above - 1);
  const Total rise = Total{above->cost - below.cost} * (sizes[*line_] - along(below));
  return below.cost + static_cast<std::int64_t>(rise / (along(*above) - along(below)));
}

}  // namespace shapewright::gears
