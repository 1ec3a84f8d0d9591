#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/text.h"
#include "report/figures.h"
#include "shapewright/infer.h"
#include "shapewright/traffic_report.h"

namespace shapewright {
namespace {

std::string share(std::int64_t part, const TrafficReport& report) {
  return as_percent(static_cast<double>(part) / static_cast<double>(report.requests));
}

std::string as_words(std::string_view name) {
  std::string words(name);
  std::ranges::replace(words, '_', ' ');
  return words;
}

std::string sizes_table(const TrafficReport& report) {
  TextRows rows = {{"Sizes", "min", "p50", "p99", "max"}};
  for (const SizeSummary& size : report.sizes) {
    const auto& [symbol, column] = size.column;
    const std::string source = parse_integer(column) ? "position " + column : column;
    const bool renamed = to_lower(symbol) != to_lower(column);
    rows.push_back({printable(renamed ? fmt::format("{} ({})", symbol, source) : source),
                    with_commas(size.min), with_commas(size.p50), with_commas(size.p99),
                    with_commas(size.max)});
  }
  return figure_table(rows);
}

std::string commonest_table(const TrafficReport& report, std::size_t most) {
  TextRows rows = {{"Commonest shapes", "requests", "share"}};
  for (const ShapeCount& shape : report.commonest) {
    if (rows.size() > most) break;
    rows.push_back(
        {sizes_as_text(shape.sizes), with_commas(shape.count), share(shape.count, report)});
  }
  return figure_table(rows);
}

std::string cache_table(const TrafficReport& report) {
  TextRows rows = {{"Cache keyed by exact shape (modelled)", "hits", "hit ratio"}};
  for (const CacheHits& cache : report.caches) {
    rows.push_back(
        {cache.cache_size ? "LRU of " + counted(*cache.cache_size, "shape") : "unbounded",
         with_commas(cache.hits), as_percent(cache.hit_ratio)});
  }
  return figure_table(rows);
}

std::string padding_table(const TrafficReport& report) {
  TextRows rows = {{"Padding, in elements", "useful", "wasted", "waste"}};
  const auto add = [&](std::string name, const PaddingWaste& waste) {
    rows.push_back({std::move(name), with_commas(report.useful), with_commas(waste.wasted),
                    as_percent(waste.padding_ratio)});
  };
  add("to the largest request", report.pad_to_max);
  add(fmt::format("to the largest in each batch of {}", report.batch_size), report.per_batch);
  std::vector<std::string> boundaries;
  for (const auto& boundary : report.boundaries) boundaries.push_back(sizes_as_text(boundary));
  if (report.to_boundaries) add("to " + list_some(boundaries, 6), *report.to_boundaries);
  return figure_table(rows);
}

std::string path_table(const TrafficReport& report) {
  const auto [low, high] = report.thresholds;
  const std::array<std::string, 3> bands = {fmt::format("below {}", low),
                                            fmt::format("{} to {}", low, high - 1),
                                            fmt::format("{} and up", high)};
  TextRows rows = {{report.sizes.size() == 1 ? "Paths" : "Paths, by a request's largest size",
                    "requests", "share"}};
  for (std::size_t i = 0; i < bands.size(); ++i) {
    rows.push_back({fmt::format("{}: {}", as_words(kPathNames[i]), bands[i]),
                    with_commas(report.paths[i]), share(report.paths[i], report)});
  }
  return figure_table(rows) + fmt::format("  the path switches {} in {}\n",
                                          counted(report.path_transitions, "time"),
                                          counted(report.requests - 1, "neighbouring pair"));
}

std::string latency_table(const TrafficReport& report) {
  // About three digits of the median, whatever the unit.
  const double typical = report.latency[0].p50;
  const int decimals =
      typical > 0 ? std::clamp(2 - static_cast<int>(std::floor(std::log10(typical))), 0, 9) : 2;
  const auto figure = [&](double value) { return fmt::format("{:.{}f}", value, decimals); };
  TextRows rows = {{fmt::format("Latency as logged in {}", quote(report.latency_column)),
                    "requests", "mean", "p50", "p99", "max"}};
  for (const LatencySummary& group : report.latency) {
    rows.push_back({as_words(group.group), with_commas(group.requests), figure(group.mean),
                    figure(group.p50), figure(group.p99), figure(group.max)});
  }
  return figure_table(rows) +
         "  a gap between groups does not show its cause: they also differ in size and load\n";
}

}  // namespace

std::string to_text(const TrafficReport& report, bool verbose) {
  std::string text =
      fmt::format("{} with {} in {}\n", counted(report.requests, "request"),
                  counted(report.distinct_shapes, "distinct shape"), printable(report.source));
  for (const std::string& table :
       {sizes_table(report), commonest_table(report, verbose ? report.commonest.size() : 3),
        cache_table(report), padding_table(report), path_table(report)}) {
    text += "\n" + table;
  }
  if (!report.latency.empty()) text += "\n" + latency_table(report);
  for (const Diagnostic& diagnostic : report.diagnostics) text += "\n" + to_text(diagnostic);
  return text;
}

}  // namespace shapewright
