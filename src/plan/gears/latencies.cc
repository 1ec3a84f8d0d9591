#include "plan/gears/latencies.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string_view>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "plan/traffic/columns.h"
#include "plan/traffic/latency.h"
#include "plan/traffic/names.h"
#include "plan/traffic/totals.h"

namespace shapewright::gears {
namespace {

// The slowest row costs about this much, which keeps nine digits and leaves totals exact.
constexpr int kCostBits = 32;

std::vector<std::size_t> columns_except(const Table& table, std::span<const std::size_t> taken) {
  std::vector<std::size_t> others;
  for (std::size_t i = 0; i < table.columns().size(); ++i) {
    if (std::ranges::count(taken, i) == 0 && !table.columns()[i].empty()) others.push_back(i);
  }
  return others;
}

// Empty unless the table names them all, as the traffic does or as "w" names a width.
std::vector<std::size_t> named_sizes(const Table& table, std::span<const TrafficColumn> columns) {
  const std::span<const std::string> names = table.columns();
  std::vector<std::size_t> found;
  for (const TrafficColumn& column : columns) {
    std::optional<std::size_t> index = table.find(column.symbol);
    if (!index) index = table.find(column.column);
    const SizeRole role = role_of_name(column.symbol);
    if (!index && role != SizeRole::kNone && std::ranges::count(names, role, role_of_name) == 1)
      index = std::ranges::find(names, role, role_of_name) - names.begin();
    if (!index) return {};
    found.push_back(*index);
  }
  return found;
}

std::size_t column_of_times(const Table& table, std::span<const std::size_t> sizes,
                            const std::string& asked) {
  if (!asked.empty()) return table.column(asked);
  std::vector<std::size_t> others = columns_except(table, sizes);
  // Where names say nothing, a table of two columns has the sizes first.
  if (sizes.empty() && others.size() > 1 && (!table.has_header() || others.size() == 2)) {
    const bool is_reversed =
        table.has_header() && name_key(table.columns()[others[0]]).find("latency") != kNotFound;
    if (!is_reversed) others.erase(others.begin(), others.end() - 1);
  }
  return *find_latency_column(table, others, true);
}

// Order decides only where there is no choice, or where the traffic too has only positions.
std::vector<std::size_t> unnamed_sizes(const Table& table, std::span<const TrafficColumn> columns,
                                       std::size_t time) {
  std::vector<std::size_t> sources = columns_except(table, std::span(&time, 1));
  const auto is_position = [](const TrafficColumn& column) {
    return parse_integer(column.column).has_value();
  };
  const SizeRole role =
      sources.size() == 1 ? role_of_name(table.columns()[sources[0]]) : SizeRole::kNone;
  const bool is_only =
      sources.size() == 1 && (role == SizeRole::kNone || role_of_name(columns[0].symbol) == role ||
                              is_position(columns[0]));
  if (is_only || (!table.has_header() && std::ranges::all_of(columns, is_position))) return sources;
  std::vector<std::string> names;
  for (const TrafficColumn& column : columns) names.push_back(quote(column.symbol));
  throw UsageError(
      fmt::format("--latencies: {} needs a header that names the sizes as --columns does: {}{}",
                  quote(table.name()), list_some(names, names.size()),
                  encoding_advice(fmt::to_string(fmt::join(table.columns(), " ")))));
}

std::map<Sizes, std::vector<double>> read_times(Table& table, std::span<const std::size_t> sources,
                                                std::size_t time, std::size_t rank) {
  std::map<Sizes, std::vector<double>> times;
  std::vector<std::size_t> figures(sources.begin(), sources.end());
  figures.push_back(time);
  RowsAboveTotals rows(table, figures);
  const TimeColumn column(table, time);
  while (table.next()) {
    if (!rows.is_data()) continue;
    Sizes sizes;
    for (const std::size_t source : sources)
      read_shape(table, source, rank > sources.size(), sizes);
    if (sizes.size() != rank) {
      table.fail(fmt::format("it has {} sizes, and a request has {}; name them as in the traffic",
                             sizes.size(), rank));
    }
    if (std::ranges::count(sizes, 0) > 0) table.fail("a gear cannot have the size 0");
    const std::optional<double> value = column.read();
    if (!value) table.refuse(time, "is not a number");
    if (*value <= 0) table.fail("a latency must be above 0");
    times[sizes].push_back(*value);
  }
  if (times.empty()) throw FileError(fmt::format("{} has no latencies", quote(table.name())));
  return times;
}

double median(std::vector<double>& values) {
  std::ranges::sort(values);
  return values[values.size() / 2] / 2 + values[(values.size() - 1) / 2] / 2;
}

}  // namespace

Latencies::Latencies(const GearOptions& options, std::span<const TrafficColumn> columns) {
  std::vector<std::string> expected = {options.latency.empty() ? "latency" : options.latency};
  for (const TrafficColumn& column : columns) {
    expected.insert(expected.end(), {column.symbol, column.column});
  }
  Table table(options.latencies, options.table, expected);
  std::vector<std::size_t> sources = named_sizes(table, columns);
  const std::size_t time = column_of_times(table, sources, options.latency);
  if (sources.empty()) sources = unnamed_sizes(table, columns, time);
  std::map<Sizes, std::vector<double>> times = read_times(table, sources, time, columns.size());
  for (const std::size_t source : sources) size_columns_.push_back(table.columns()[source]);
  time_column_ = table.columns()[time];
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
