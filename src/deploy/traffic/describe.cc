#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/words.h"
#include "deploy/traffic/latency.h"
#include "deploy/traffic/lru_cache.h"
#include "deploy/traffic/names.h"
#include "deploy/traffic/request_reader.h"
#include "deploy/traffic/shape_index.h"
#include "deploy/traffic/tally.h"
#include "deploy/traffic/waste.h"
#include "shapewright/traffic_report.h"

namespace shapewright {
namespace {

constexpr std::size_t kCommonest = 10;

// What stands out about the first request of a row. Any others in the row repeat it.
struct Arrival {
  std::size_t path = 0;
  bool first_seen = false;
  bool first_of_all = false;
  bool switched = false;
};

class Latencies {
 public:
  Latencies(const Table& table, std::size_t column)
      : table_(&table), column_(column), times_(table, column) {}

  void add(const Arrival& arrival, std::int64_t count) {
    const std::optional<double> value = times_.read();
    if (!value || *value < 0) {
      if (!is_utf8(table_->text(column_))) table_->refuse(column_, "is not a number");
      if (unread_++ == 0)
        first_unread_ =
            fmt::format("{} on line {}", excerpt(table_->text(column_)), table_->row().line);
      return;
    }
    const std::int64_t first_seen = arrival.first_seen ? 1 : 0;
    const std::int64_t switched = arrival.switched ? 1 : 0;
    all_.add(*value, count);
    by_path_[arrival.path].add(*value, count);
    first_seen_.add(*value, first_seen);
    seen_before_.add(*value, count - first_seen);
    after_switch_.add(*value, switched);
    same_path_.add(*value, count - (arrival.first_of_all ? 1 : switched));
  }

  void finish(TrafficReport& report) const {
    report.latency_column = table_->columns()[column_];
    const auto add = [&](std::string_view group, const LatencyHistogram& histogram) {
      if (auto summary = histogram.summary(std::string(group))) report.latency.push_back(*summary);
    };
    add("all", all_);
    for (std::size_t i = 0; i < by_path_.size(); ++i) add(kPathNames[i], by_path_[i]);
    add("first_seen", first_seen_);
    add("seen_before", seen_before_);
    add("after_switch", after_switch_);
    add("same_path", same_path_);
    if (unread_ == 0) return;
    report.diagnostics.push_back(
        {.code = "no-latency",
         .severity = Severity::kWarning,
         .message = fmt::format("{} {} no latency in {}, starting with {}", unread_,
                                unread_ == 1 ? "row has" : "rows have",
                                quote(report.latency_column), first_unread_),
         .hint = "they count in everything but the latencies"});
  }

 private:
  const Table* table_;
  std::size_t column_;
  TimeColumn times_;
  LatencyHistogram all_, first_seen_, seen_before_, after_switch_, same_path_;
  std::array<LatencyHistogram, kPathNames.size()> by_path_;
  std::int64_t unread_ = 0;
  std::string first_unread_;
};

void check_options(const TrafficReportOptions& options) {
  const auto [low, high] = options.thresholds;
  if (low < 1 || high <= low) {
    throw UsageError(
        fmt::format("the thresholds must be positive and increasing, not {},{}", low, high));
  }
  if (options.batch_size < 1) throw UsageError("the batch size must be 1 or more");
  if (std::ranges::any_of(options.cache_size, [](std::int64_t capacity) { return capacity < 1; }))
    throw UsageError("a cache must hold 1 shape or more");
}

std::optional<Latencies> open_latencies(const RequestReader& reader, const std::string& name) {
  const Table& table = reader.table();
  if (!name.empty()) return Latencies(table, table.column(name));
  std::vector<std::size_t> others;
  for (std::size_t i = 0; i < table.columns().size(); ++i) {
    if (std::ranges::count(reader.choice().sources, i, &SizeSource::column) == 0)
      others.push_back(i);
  }
  const std::optional<std::size_t> found = find_latency_column(table, others, false);
  return found ? std::optional(Latencies(table, *found)) : std::nullopt;
}

// Gathers all that depends on the order of the requests, and gives their distinct shapes.
std::vector<ShapeCount> follow_log(RequestReader& reader, const TrafficReportOptions& options,
                                   TrafficReport& report) {
  ShapeIndex index(reader.sizes().size());
  Tally tally;
  BatchPadding batches(options.batch_size, reader.sizes().size());
  std::vector<LruCache> caches(options.cache_size.begin(), options.cache_size.end());
  std::vector<std::int64_t> misses(caches.size());
  std::optional<Latencies> latencies = open_latencies(reader, options.latency);
  std::optional<std::size_t> last_path;
  do {
    const std::size_t shape = index.number(reader.sizes());
    const std::int64_t length = std::ranges::max(reader.sizes());
    const std::size_t path =
        (length < options.thresholds[0] ? 0 : 1) + (length < options.thresholds[1] ? 0 : 1);
    const Arrival arrival = {.path = path,
                             .first_seen = shape == tally.counts.size(),
                             .first_of_all = !last_path,
                             .switched = last_path.value_or(path) != path};
    last_path = path;
    tally.add(shape, reader.count());
    batches.add(reader.sizes(), reader.count());
    report.paths[path] += reader.count();
    report.path_transitions += arrival.switched ? 1 : 0;
    for (std::size_t i = 0; i < caches.size(); ++i) misses[i] += caches[i].use(shape) ? 0 : 1;
    if (latencies) latencies->add(arrival, reader.count());
  } while (reader.next());

  report.requests = tally.requests;
  report.distinct_shapes = static_cast<std::int64_t>(index.size());
  report.per_batch.total_padded = batches.total_padded();
  const auto add_cache = [&](std::optional<std::int64_t> capacity, std::int64_t missed) {
    const std::int64_t hits = report.requests - missed;
    report.caches.push_back(
        {capacity, hits, static_cast<double>(hits) / static_cast<double>(report.requests)});
  };
  add_cache(std::nullopt, report.distinct_shapes);
  for (std::size_t i = 0; i < caches.size(); ++i) add_cache(options.cache_size[i], misses[i]);
  report.diagnostics = reader.notes();
  if (latencies) latencies->finish(report);

  std::vector<ShapeCount> shapes;
  for (std::size_t i = 0; i < index.size(); ++i)
    shapes.push_back({{index[i].begin(), index[i].end()}, tally.counts[i]});
  return shapes;
}

SizeSummary summarise(std::span<const ShapeCount> shapes, std::size_t column,
                      std::int64_t requests) {
  std::vector<std::pair<std::int64_t, std::int64_t>> counts;
  for (const ShapeCount& shape : shapes) counts.emplace_back(shape.sizes[column], shape.count);
  std::ranges::sort(counts);
  SizeSummary summary = {.min = counts.front().first, .max = counts.back().first};
  std::int64_t below = 0;
  for (const auto& [size, count] : counts) {
    if (below < nearest_rank(requests, 50)) summary.p50 = size;
    if (below < nearest_rank(requests, 99)) summary.p99 = size;
    below += count;
  }
  return summary;
}

std::vector<ShapeCount> commonest(std::span<const ShapeCount> shapes) {
  std::vector<ShapeCount> top(std::min(shapes.size(), kCommonest));
  std::ranges::partial_sort_copy(shapes, top, [](const ShapeCount& a, const ShapeCount& b) {
    return a.count != b.count ? a.count > b.count : a.sizes < b.sizes;
  });
  return top;
}

void judge_boundaries(TrafficReport& report) {
  if (!report.to_boundaries) return;
  if (report.above_top > 0) {
    report.diagnostics.push_back(
        {.code = "above-top-boundary",
         .severity = Severity::kWarning,
         .message = fmt::format("the boundaries do not cover {} of the {} requests",
                                report.above_top, report.requests),
         .hint = "they count as padded to the largest request; add a boundary that holds them"});
  }
  if (report.to_boundaries->wasted > report.pad_to_max.wasted) {
    report.diagnostics.push_back(
        {.code = "buckets-worse",
         .severity = Severity::kWarning,
         .message = fmt::format("these boundaries do worse than none: they waste {} elements, and "
                                "padding everything to the largest request wastes {}",
                                report.to_boundaries->wasted, report.pad_to_max.wasted),
         .hint = "`shapewright gears` finds the boundaries that waste least"});
  }
}

}  // namespace

TrafficReport describe_traffic(const std::string& path, const TrafficReportOptions& options) {
  check_options(options);
  RequestReader reader(path, options.traffic_options, options.latency);
  TrafficReport report = {
      .source = reader.table().name(),
      .batch_size = options.batch_size,
      .boundaries = checked_boundaries(options.boundaries, reader.sizes().size()),
      .thresholds = options.thresholds};
  const std::vector<ShapeCount> shapes = follow_log(reader, options, report);
  for (const TrafficColumn& column : reader.choice().columns) {
    report.sizes.push_back(summarise(shapes, report.sizes.size(), report.requests));
    report.sizes.back().column = column;
  }
  report.commonest = commonest(shapes);
  add_padding(report, shapes);
  report.per_batch = waste_of(report.per_batch.total_padded, report.useful);
  if (reader.choice().count) {
    report.count_column = reader.table().columns()[*reader.choice().count];
    report.diagnostics.push_back(
        {.code = "counted-rows",
         .severity = Severity::kNote,
         .message = "the requests of a row are taken to arrive one after another",
         .hint = "path switches, batches and bounded caches mean little if the rows are sorted"});
  }
  judge_boundaries(report);
  return report;
}

}  // namespace shapewright
