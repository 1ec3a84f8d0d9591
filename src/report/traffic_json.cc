#include <algorithm>

#include <nlohmann/json.hpp>

#include "report/views.h"
#include "shapewright/traffic_report.h"

namespace shapewright {
namespace {

using Json = nlohmann::ordered_json;

Json waste_json(const PaddingWaste& waste) {
  return {{"total_padded", waste.total_padded},
          {"wasted", waste.wasted},
          {"padding_ratio", waste.padding_ratio}};
}

Json padding_json(const TrafficReport& report) {
  Json json = {{"pad_to_max", waste_json(report.pad_to_max)},
               {"per_batch", waste_json(report.per_batch)},
               {"to_boundaries", nullptr}};
  json["per_batch"]["batch_size"] = report.batch_size;
  if (report.to_boundaries) {
    json["to_boundaries"] = waste_json(*report.to_boundaries);
    json["to_boundaries"]["boundaries"] = report.boundaries;
    json["to_boundaries"]["above_top"] = report.above_top;
  }
  return json;
}

Json latency_json(const TrafficReport& report) {
  if (report.latency_column.empty()) return nullptr;
  Json json = {{"column", report.latency_column}};
  for (const LatencySummary& group : report.latency) {
    json[group.group] = {{"requests", group.requests},
                         {"mean", group.mean},
                         {"p50", group.p50},
                         {"p99", group.p99},
                         {"max", group.max}};
  }
  return json;
}

}  // namespace

std::string to_json(const TrafficReport& report) {
  const PaddingWaste& waste = report.to_boundaries ? *report.to_boundaries : report.pad_to_max;
  Json json = {{"schema", 1},
               {"requests", report.requests},
               {"distinct_shapes", report.distinct_shapes},
               {"hit_ratio", report.caches.at(0).hit_ratio},
               {"useful", report.useful},
               {"wasted", waste.wasted},
               {"padding_ratio", waste.padding_ratio},
               {"path_transitions", report.path_transitions},
               {"unique_paths", std::ranges::count_if(report.paths, [](auto n) { return n > 0; })},
               {"thresholds", report.thresholds},
               {"count_column", report.count_column.empty() ? Json() : Json(report.count_column)}};
  for (std::size_t i = 0; i < kPathNames.size(); ++i)
    json["paths"][kPathNames[i]] = report.paths[i];
  for (const SizeSummary& size : report.sizes) {
    json["sizes"].push_back({{"symbol", size.column.symbol},
                             {"column", size.column.column},
                             {"min", size.min},
                             {"p50", size.p50},
                             {"p99", size.p99},
                             {"max", size.max}});
  }
  for (const ShapeCount& shape : report.commonest)
    json["commonest"].push_back({{"sizes", shape.sizes}, {"count", shape.count}});
  for (const CacheHits& cache : report.caches) {
    json["caches"].push_back({{"cache_size", or_null(cache.cache_size)},
                              {"hits", cache.hits},
                              {"hit_ratio", cache.hit_ratio}});
  }
  json["padding"] = padding_json(report);
  json["latency"] = latency_json(report);
  json["diagnostics"] = Json::array();
  for (const Diagnostic& diagnostic : report.diagnostics)
    json["diagnostics"].push_back(json_of(diagnostic));
  return dump(json);
}

}  // namespace shapewright
