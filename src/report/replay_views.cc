#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/dims_text.h"
#include "base/text.h"
#include "report/figures.h"
#include "report/views.h"
#include "shapewright/replay.h"

namespace shapewright {
namespace {

using Json = nlohmann::ordered_json;

double microseconds(std::chrono::nanoseconds time) {
  return static_cast<double>(time.count()) / 1e3;
}

double total_us(const RequestTrace& trace) {
  return microseconds(trace.before + trace.backend + trace.after);
}

const Sizes& sizes_of(const ReplayResult& result, const ReplayedRequest& request) {
  return result.sizes.at(static_cast<std::size_t>(request.index));
}

// Over pad-to-max, which comes first.
std::optional<double> speed_up(const ReplayResult& result, const ReplayStrategy& strategy) {
  if (result.strategies[0].name != "pad_to_max") return std::nullopt;
  return strategy.throughput / result.strategies[0].throughput;
}

Json request_json(const ReplayResult& result, const ReplayedRequest& request) {
  const RequestTrace& trace = request.trace;
  return {{"index", request.index},
          {"sizes", sizes_of(result, request)},
          {"path", to_string(trace.path)},
          {"gear", or_null(trace.gear)},
          {"cache_hit", trace.cache_hit},
          {"pool_hits", trace.pool_hits},
          {"pool_misses", trace.pool_misses},
          {"latency_ms", total_us(trace) / 1e3},
          {"backend_ms", microseconds(trace.backend) / 1e3}};
}

Json strategy_json(const ReplayResult& result, const ReplayStrategy& strategy) {
  Json json = {{"throughput", strategy.throughput},
               {"speed_up", or_null(speed_up(result, strategy))},
               {"p50_ms", strategy.p50_ms},
               {"p99_ms", strategy.p99_ms},
               {"dims", strategy.dims}};
  json.update(Json::parse(to_json(strategy.statistics)));
  json.erase("schema");
  Json& requests = json["requests"] = Json::array();
  for (const ReplayedRequest& request : strategy.requests)
    requests.push_back(request_json(result, request));
  return json;
}

std::string strategies_text(const ReplayResult& result) {
  TextRows times{{"Strategy", "requests/s", "speed-up", "p50 ms", "p99 ms"}};
  TextRows events{{"Events", "exact", "padded", "dynamic", "cache hits", "buffers", "allocations"}};
  for (const ReplayStrategy& strategy : result.strategies) {
    const std::optional<double> gain = speed_up(result, strategy);
    times.push_back({strategy.name, fmt::format("{:.1f}", strategy.throughput),
                     gain ? fmt::format("{:.2f}", *gain) : "",
                     fmt::format("{:.3f}", strategy.p50_ms),
                     fmt::format("{:.3f}", strategy.p99_ms)});
    const SessionStatistics& counts = strategy.statistics;
    events.push_back({strategy.name});
    for (const std::int64_t count : {counts.exact, counts.padded, counts.dynamic, counts.cache.hits,
                                     counts.pool.requests, counts.pool.allocations}) {
      events.back().push_back(with_commas(count));
    }
  }
  return figure_table(times) + figure_table(events);
}

std::string gears_text(const ReplayResult& result, const ReplayStrategy& geared, bool verbose) {
  TextRows gears{{"Gear", "requests", "ms in the backend"}};
  for (std::size_t g = 0; g < geared.dims.size(); ++g) {
    const auto is_served = [g](const ReplayedRequest& request) { return request.trace.gear == g; };
    gears.push_back({dims_text(geared.dims[g]),
                     with_commas(std::ranges::count_if(geared.requests, is_served)),
                     fmt::format("{:.3f}", result.latencies[g].latency_ms)});
  }
  if (!verbose) return figure_table(gears);
  TextRows requests{{"Request", "sizes", "path", "gear", "cache", "new buffers", "ms"}};
  for (const ReplayedRequest& request : geared.requests) {
    const RequestTrace& trace = request.trace;
    requests.push_back({std::to_string(request.index), sizes_as_text(sizes_of(result, request)),
                        std::string(to_string(trace.path)),
                        trace.gear ? std::to_string(*trace.gear) : "",
                        trace.cache_hit ? "hit" : "miss", std::to_string(trace.pool_misses),
                        fmt::format("{:.3f}", total_us(trace) / 1e3)});
  }
  return figure_table(gears) + figure_table(requests);
}

}  // namespace

std::string to_json(const ReplayResult& result) {
  Json json = {{"schema", 1},
               {"basis", result.basis},
               {"requests", result.sizes.size()},
               {"refused", result.refused},
               {"columns", Json::array()},
               {"latencies", Json::array()},
               {"verified_against", or_null(result.verified_against)},
               {"differences", Json::object()},
               {"diagnostics", Json::array()},
               {"strategies", Json::object()}};
  for (const TrafficColumn& column : result.columns)
    json["columns"].push_back({{"symbol", column.symbol}, {"column", column.column}});
  for (const GearLatency& gear : result.latencies)
    json["latencies"].push_back({{"sizes", gear.sizes}, {"latency_ms", gear.latency_ms}});
  for (const OutputDifference& output : result.differences) {
    json["differences"][output.name] = {
        {"difference", std::isinf(output.difference) ? Json("inf") : Json(output.difference)},
        {"request", output.request},
        {"dims", output.dims}};
  }
  for (const Diagnostic& diagnostic : result.diagnostics)
    json["diagnostics"].push_back(json_of(diagnostic));
  for (const ReplayStrategy& strategy : result.strategies)
    json["strategies"][strategy.name] = strategy_json(result, strategy);
  return dump(json);
}

std::string to_text(const ReplayResult& result, bool verbose) {
  std::string text;
  if (const auto geared = std::ranges::find(result.strategies, "gears", &ReplayStrategy::name);
      geared != result.strategies.end()) {
    text = fmt::format("{} requests with generated values, one at a time{}{}\n",
                       with_commas(std::ssize(geared->requests)), result.basis.empty() ? "" : "; ",
                       printable(result.basis));
    text += strategies_text(result) + gears_text(result, *geared, verbose);
  }
  if (!result.verified_against.empty()) {
    TextRows rows{{"Gears against " + result.verified_against, "largest difference"}};
    for (const OutputDifference& output : result.differences)
      rows.push_back({printable(output.name), fmt::format("{:.3g}", output.difference)});
    text += figure_table(rows);
  }
  if (!text.empty() && !result.diagnostics.empty()) text += '\n';
  for (const Diagnostic& diagnostic : result.diagnostics) text += to_text(diagnostic);
  return text;
}

std::string to_chrome_trace(const ReplayResult& result) {
  std::vector<std::string> events;
  for (std::size_t s = 0; s < result.strategies.size(); ++s) {
    const ReplayStrategy& strategy = result.strategies[s];
    events.push_back(
        fmt::format(R"({{"ph":"M","name":"thread_name","pid":0,"tid":{},"args":{{"name":"{}"}}}})",
                    s, strategy.name));
    const auto add = [&](std::string_view name, double start, double length, const Json& details) {
      events.push_back(fmt::format(
          R"({{"ph":"X","name":"{}","pid":0,"tid":{},"ts":{:.3f},"dur":{:.3f},"args":{}}})", name,
          s, start, length, dump(details)));
    };
    for (const ReplayedRequest& request : strategy.requests) {
      const RequestTrace& trace = request.trace;
      add(to_string(trace.path), microseconds(request.start), total_us(trace),
          request_json(result, request));
      add("backend", microseconds(request.start + trace.before), microseconds(trace.backend),
          Json::object());
    }
  }
  return fmt::format("{{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{}\n]}}\n",
                     fmt::join(events, ",\n"));
}

std::string to_latency_table(const ReplayResult& result) {
  std::string text;
  for (const TrafficColumn& column : result.columns) {
    text += '"';
    for (const char c : column.symbol) text.append(c == '"' ? 2 : 1, c);
    text += "\",";
  }
  text += "latency_ms\n";
  for (const GearLatency& gear : result.latencies) {
    for (const std::int64_t size : gear.sizes) text += fmt::format("{},", size);
    text += fmt::format("{:.6g}\n", gear.latency_ms);
  }
  return text;
}

}  // namespace shapewright
