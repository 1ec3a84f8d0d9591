#include <cmath>

#include <nlohmann/json.hpp>

#include "report/gears_views.h"
#include "report/views.h"

namespace shapewright {
namespace {

using Json = nlohmann::ordered_json;

// A whole number where it is one, so that costs in elements read as the totals do.
Json cost_json(double cost) {
  const bool is_whole = cost < 0x1p53 && std::floor(cost) == cost;
  return is_whole ? Json(static_cast<std::int64_t>(cost)) : Json(cost);
}

void add_score(Json& json, const GearScore& score) {
  json["total_padded"] = score.total_padded;
  json["total_useful"] = score.total_useful;
  json["padded_cost"] = cost_json(score.padded_cost);
  json["useful_cost"] = cost_json(score.useful_cost);
  json["waste"] = score.waste();
  json["served"] = score.served;
  json["unserved"] = score.unserved;
  json["unserved_elements"] = score.unserved_elements;
}

Json trial_json(const GearTrial& trial) {
  Json json;
  json["k"] = trial.k;
  json["gears"] = trial.gears;
  add_score(json, trial.score);
  return json;
}

Json band_json(const GearBand& band) {
  Json json;
  json["gear"] = or_null(band.gear);
  json["min"] = band.min;
  json["max"] = band.max;
  add_score(json, band.score);
  json["arena"] = or_null(band.arena);
  json["advice"] = to_string(band.advice);
  json["reason"] = band.reason;
  return json;
}

Json forecast_json(const GearForecast& forecast) {
  Json json;
  json["is_second_half"] = forecast.is_second_half;
  json["fitted_earlier"] = trial_json(forecast.fitted_earlier);
  json["fitted_later"] = trial_json(forecast.fitted_later);
  return json;
}

}  // namespace

Json json_of(const GearResult& result) {
  Json json;
  json["gears"] = result.gears;
  add_score(json, result.score);
  json["cost"] = to_string(result.cost);
  json["optimal"] = result.optimal;
  json["lower_bound"] = result.lower_bound ? cost_json(*result.lower_bound) : Json();
  json["k"] = result.k;
  json["requests"] = result.requests;
  json["distinct_shapes"] = result.distinct_shapes;
  json["columns"] = Json::array();
  for (const TrafficColumn& column : result.columns) {
    Json& entry = json["columns"].emplace_back();
    entry["symbol"] = column.symbol.empty() ? Json() : Json(column.symbol);
    entry["column"] = column.column;
  }
  json["count_column"] = result.count_column.empty() ? Json() : Json(result.count_column);
  json["latency_column"] = result.latency_column.empty() ? Json() : Json(result.latency_column);
  json["unpadded"] = result.unpadded;
  json["dims"] = result.dims;
  json["bands"] = Json::array();
  for (const GearBand& band : result.bands) json["bands"].push_back(band_json(band));
  json["curve"] = Json::array();
  for (const GearTrial& trial : result.curve) json["curve"].push_back(trial_json(trial));
  json["baselines"] = Json::object();
  for (const GearTrial& trial : result.baselines) json["baselines"][trial.name] = trial_json(trial);
  json["later"] = result.later ? forecast_json(*result.later) : Json();
  json["atc_flags"] = result.atc_flags;
  json["lite_config"] = result.lite_config.empty() ? Json() : Json(result.lite_config);
  return json;
}

std::string to_json(const GearResult& result) {
  Json json = {{"schema", 1}};
  json.update(json_of(result));
  json["diagnostics"] = Json::array();
  for (const Diagnostic& diagnostic : result.diagnostics) {
    json["diagnostics"].push_back(json_of(diagnostic));
  }
  return dump(json);
}

}  // namespace shapewright
