#include "deploy/gears/latencies.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string_view>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "deploy/gears/binding.h"
#include "deploy/traffic/columns.h"
#include "deploy/traffic/latency.h"
#include "deploy/traffic/names.h"
#include "deploy/traffic/totals.h"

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

// By its name, or as "w" names a width.
std::optional<std::size_t> column_for(const Table& table, const TrafficColumn& size) {
  const std::span<const std::string> names = table.columns();
  std::optional<std::size_t> index = table.find(size.symbol);
  if (!index) index = table.find(size.column);
  const SizeRole role = role_of_name(size.symbol);
  if (!index && role != SizeRole::kNone && std::ranges::count(names, role, role_of_name) == 1)
    index = std::ranges::find(names, role, role_of_name) - names.begin();
  return index;
}

// Empty unless the table names them all.
std::vector<std::size_t> named_sizes(const Table& table, std::span<const TrafficColumn> columns) {
  std::vector<std::size_t> found;
  for (const TrafficColumn& column : columns) {
    const std::optional<std::size_t> index = column_for(table, column);
    if (!index) return {};
    found.push_back(*index);
  }
  return found;
}

std::size_t column_of_times(const Table& table, std::span<const std::size_t> sizes,
                            const std::string& asked) {
  if (!asked.empty()) return table.column(asked);
  std::vector<std::size_t> others = columns_except(table, sizes);
  // Without names, the sizes come first.
  if (!table.has_header() && others.size() > 1) others.erase(others.begin(), others.end() - 1);
  return *find_latency_column(table, others, true);
}

[[noreturn]] void ask_for_names(const Table& table, std::span<const TrafficColumn> columns) {
  std::vector<std::string> names;
  for (const TrafficColumn& column : columns) names.push_back(quote(column.symbol));
  throw UsageError(
      fmt::format("--latencies: {} needs a header that names the sizes as --columns does: {}{}",
                  quote(table.name()), list_some(names, names.size()),
                  encoding_advice(fmt::to_string(fmt::join(table.columns(), " ")))));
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
  ask_for_names(table, columns);
}

// Whether a table that does not name each size has the traffic's two in the other order.
bool is_turned(const Table& table, std::size_t source, std::span<const TrafficColumn> columns) {
  if (columns.size() < 2) return false;
  const SizeRole side =
      first_side_in(table.has_header() ? table.columns()[source] : table.caption());
  const SizeRole own = first_side_in(columns[0].symbol + ' ' + columns[1].symbol);
  if (side != SizeRole::kNone && own != SizeRole::kNone && columns.size() == 2) return side != own;
  // Otherwise both files have to list their dims by position, and the same way round.
  const auto place = [](const TrafficColumn& c) { return dim_of_shape({c.column, c.column}); };
  const bool is_traffic_turned = first_side_in(columns[0].column) == SizeRole::kWidth;
  if (!place(columns[0]) || !std::ranges::is_sorted(columns, {}, place) ||
      (side == SizeRole::kWidth) != is_traffic_turned)
    ask_for_names(table, columns);
  return false;
}

// The columns that hold neither the traffic's sizes nor the times. One such as "batch" or "dtype"
// tells apart rows that time different work, and those must not be pooled.
class Settings {
 public:
  Settings(const Table& table, std::span<const std::size_t> used, const Dims& fixed)
      : table_(&table) {
    for (const auto& [symbol, size] : fixed) {
      const std::optional<std::size_t> column = column_for(table, {symbol, symbol});
      if (column && std::ranges::count(used, *column) == 0) wanted_[*column] = size;
    }
    const auto is_fraction = [](const std::string& cell) {
      return std::fmod(parse_cell(cell, '.').value_or(CellNumber()).value, 1) != 0;
    };
    for (const std::size_t column : columns_except(table, used)) {
      const std::string& name = table.columns()[column];
      if (wanted_.contains(column)) continue;
      if (role_of_name(name) == SizeRole::kBatch && !varies_between_runs(name)) {
        others_.push_back({column, true});
      } else if (!varies_between_runs(name) &&
                 std::ranges::none_of(table.sample(column), is_fraction)) {
        others_.push_back({column, false});
      }
    }
  }

  // Whether the table's row is for the gears' own sizes. Throws FileError if that cannot be told.
  bool admit(const Sizes& sizes) {
    for (const auto& [column, size] : wanted_)
      if (table_->whole(column, table_->text(column)) != size) return false;
    for (Other& other : others_) {
      const std::string_view cell = table_->text(other.column);
      const std::string& before =
          other.seen.try_emplace(other.is_batch ? Sizes() : sizes, cell).first->second;
      if (before == cell) continue;
      table_->refuse(
          other.column,
          fmt::format(
              "follows {}, so the rows may time different work; keep those for one value, give "
              "the size with --model and --dims, or name the column \"run\" if it only counts "
              "repeats",
              excerpt(before)));
    }
    return true;
  }

  // Such as " for batch=1".
  std::string wanted() const {
    std::string text;
    for (const auto& [column, size] : wanted_)
      text += fmt::format("{}{}={}", text.empty() ? " for " : ",",
                          printable(table_->columns()[column]), size);
    return text.empty() ? text : text + ", which every gear has; --dims gives them another size";
  }

 private:
  struct Other {
    std::size_t column = 0;
    bool is_batch = false;  // it has to be the same in all rows, not just in those of one size
    std::map<Sizes, std::string> seen;
  };

  const Table* table_;
  std::map<std::size_t, std::int64_t> wanted_;
  std::vector<Other> others_;
};

std::map<Sizes, std::vector<double>> read_times(Table& table, std::span<const std::size_t> sources,
                                                std::size_t time, std::size_t rank, bool turns,
                                                const Dims& fixed) {
  std::map<Sizes, std::vector<double>> times;
  std::vector<std::size_t> figures(sources.begin(), sources.end());
  figures.push_back(time);
  RowsAboveTotals rows(table, figures);
  Settings settings(table, figures, fixed);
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
    if (turns) std::ranges::reverse(sizes);
    if (!settings.admit(sizes)) continue;
    if (std::ranges::count(sizes, 0) > 0) table.fail("a gear cannot have the size 0");
    const std::optional<double> value = column.read();
    if (!value) table.refuse(time, "is not a number");
    if (*value <= 0) table.fail("a latency must be above 0");
    times[sizes].push_back(*value);
  }
  if (times.empty())
    throw FileError(fmt::format("{} has no latencies{}", quote(table.name()), settings.wanted()));
  return times;
}

double median(std::vector<double>& values) {
  std::ranges::sort(values);
  return values[values.size() / 2] / 2 + values[(values.size() - 1) / 2] / 2;
}

}  // namespace

Latencies::Latencies(const GearOptions& options, std::span<const TrafficColumn> columns,
                     const Dims& fixed) {
  std::vector<std::string> expected = {options.latency.empty() ? "latency" : options.latency};
  for (const TrafficColumn& column : columns) {
    expected.insert(expected.end(), {column.symbol, column.column});
  }
  Table table(options.latencies, options.table, expected);
  std::vector<std::size_t> sources = named_sizes(table, columns);
  const std::size_t time = column_of_times(table, sources, options.latency);
  const bool is_named = !sources.empty();
  if (!is_named) sources = unnamed_sizes(table, columns, time);
  const bool turns = !is_named && is_turned(table, sources.empty() ? time : sources[0], columns);
  std::map<Sizes, std::vector<double>> times =
      read_times(table, sources, time, columns.size(), turns, fixed);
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
