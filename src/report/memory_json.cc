#include <nlohmann/json.hpp>

#include "report/memory_views.h"
#include "report/views.h"

namespace shapewright {
namespace {

using Json = nlohmann::ordered_json;

void add_model(Json& json, const ModelMemory& model) {
  json["basis"] = "modelled";
  json["soc"] = model.soc;
  json["precision_mode"] = model.precision_mode;
  json["dims"] = model.dims;
  json["example_symbols"] = model.example_symbols;
  json["any_size_arena"] = model.any_size_arena;
  json["weight_bytes"] = model.weight_bytes;
  json["peak_formula"] = model.peak_formula.empty() ? Json() : Json(model.peak_formula);
  json["unsized"] = model.unsized;
  Json& candidates = json["peak_candidates"] = Json::array();
  for (const PeakCandidate& candidate : model.peak_candidates)
    candidates.push_back({{"step", candidate.step}, {"formula", candidate.formula}});
  Json& gears = json["gears"] = Json::array();
  for (const GearMemory& gear : model.gears) {
    gears.push_back({{"dims", gear.dims},
                     {"peak_live", gear.peak_live},
                     {"arena", gear.arena},
                     {"any_size_arena", gear.any_size_arena}});
  }
  Json& steps = json["steps"] = Json::array();
  for (const MemoryStep& step : model.steps)
    steps.push_back({{"node", step.node}, {"op", step.op}, {"live", step.live}});
}

Json buffer_json(const MemoryResult& result, std::size_t index) {
  const Buffer& buffer = result.buffers[index];
  Json json = {{"id", buffer.id},
               {"lower", buffer.lower},
               {"upper", buffer.upper},
               {"size", buffer.size},
               {"offset", buffer.offset}};
  if (buffer.alignment != 1) json["alignment"] = buffer.alignment;
  if (!result.model) return json;
  const BufferContents& contents = result.model->contents[index];
  json["dtype"] = to_string(contents.dtype);
  json["format"] = contents.format;
  json["tensors"] = contents.tensors;
  json["below"] = result.model->below[index];
  return json;
}

}  // namespace

Json json_of(const MemoryResult& result) {
  if (!is_planned(result)) return {{"arena", nullptr}, {"peak_live", nullptr}};
  Json json = {
      {"arena", result.arena}, {"peak_live", result.peak_live}, {"optimal", result.optimal}};
  json["gap"] = gap_of(result.arena, result.peak_live);
  if (result.model) add_model(json, *result.model);
  return json;
}

std::string to_json(const MemoryResult& result) {
  Json json = {{"schema", 1}};
  json.update(json_of(result));
  Json& diagnostics = json["diagnostics"] = Json::array();
  for (const Diagnostic& diagnostic : result.diagnostics)
    diagnostics.push_back(json_of(diagnostic));
  Json& buffers = json["buffers"] = Json::array();
  for (std::size_t b = 0; b < result.buffers.size(); ++b) buffers.push_back(buffer_json(result, b));
  return dump(json);
}

}  // namespace shapewright
