#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "report/views.h"
#include "shapewright/inspect.h"

namespace shapewright {
namespace {

using Json = nlohmann::ordered_json;

Json tensor_json(const StoredTensor& tensor) {
  Json json;
  json["name"] = tensor.name;
  json["dtype"] = to_string(tensor.dtype);
  json["shape"] = or_null(tensor.shape);
  json["format"] = or_null(tensor.format);
  json["origin_dtype"] = to_string(tensor.origin_dtype);
  json["origin_shape"] = or_null(tensor.origin_shape);
  json["origin_format"] = or_null(tensor.origin_format);
  json["bytes"] = or_null(tensor.bytes);
  for (const Range& range : tensor.ranges)
    json["ranges"].push_back(Json::array({range.min, or_null(range.max)}));
  for (const StoredShape& shape : tensor.gear_shapes) json["gear_shapes"].push_back(or_null(shape));
  if (!tensor.formulas.empty()) json["formulas"] = tensor.formulas;
  return json;
}

Json op_json(const InspectedOp& op) {
  Json json;
  json["name"] = op.name;
  json["type"] = op.type;
  json["engine"] = to_string(op.engine);
  if (!op.library.empty()) json["library"] = op.library;
  if (!op.subgraph.empty()) json["subgraph"] = op.subgraph;
  if (op.gear) json["gear"] = *op.gear;
  if (!op.fused.empty()) json["fused"] = op.fused;
  if (!op.nodes.empty()) json["nodes"] = op.nodes;
  if (op.runs > 0) {
    json["runs"] = op.runs;
    json["time_us"] = op.time_us;
  }
  return json;
}

Json conversion_json(const InsertedConversion& conversion, const InspectResult& result) {
  Json json = op_json(result.ops.at(conversion.op));
  json["from"] = tensor_json(conversion.from);
  json["to"] = tensor_json(conversion.to);
  return json;
}

Json build_json(const BuildInfo& build) {
  Json json;
  json["soc"] = or_null(build.soc);
  json["atc_version"] = or_null(build.atc_version);
  json["command"] = or_null(build.command);
  json["memory_bytes"] = or_null(build.memory_bytes);
  json["weight_bytes"] = or_null(build.weight_bytes);
  json["models"] = build.models;
  json["subgraphs"] = build.subgraphs;
  json["succeeded"] = or_null(build.succeeded);
  return json;
}

Json message_json(const LogMessage& message) {
  Json json;
  json["code"] = message.code;
  json["line"] = message.line;
  json["count"] = message.count;
  json["op"] = or_null(message.op);
  json["op_type"] = or_null(message.op_type);
  json["text"] = message.text;
  json["details"] = message.details;
  json["meaning"] = or_null(message.meaning);
  json["hint"] = or_null(message.hint);
  return json;
}

Json time_json(const EngineTime& time) {
  Json json;
  json["engine"] = to_string(time.engine);
  json["library"] = or_null(time.library);
  json["runs"] = time.runs;
  json["time_us"] = time.time_us;
  return json;
}

Json comparison_json(const OutputComparison& pair) {
  Json json;
  json["name"] = pair.name;
  json["model_index"] = or_null(pair.model_index);
  json["file_index"] = or_null(pair.file_index);
  json["expected"] = pair.model_index ? tensor_json(pair.expected) : Json();
  json["differences"] = pair.differences;
  return json;
}

Json score_json(const PlacementScore& score) {
  Json json;
  json["soc"] = score.target.soc;
  json["precision_mode"] = score.target.precision_mode;
  json["cann_version"] = score.target.cann_version;
  json["nodes"] = score.nodes;
  json["compared"] = score.compared;
  json["agreed"] = score.compared - std::ssize(score.misses);
  json["misses"] = array_of(score.misses, [](const PlacementMiss& miss) {
    Json entry;
    entry["node"] = miss.node;
    entry["op"] = miss.op;
    entry["predicted"] = to_string(miss.predicted);
    entry["confidence"] = to_string(miss.confidence);
    entry["actual"] = to_string(miss.actual);
    return entry;
  });
  return json;
}

std::string_view basis_of(InspectedKind kind) {
  if (kind == InspectedKind::kProfile) return "measured";
  if (kind == InspectedKind::kLog || kind == InspectedKind::kMindIr) return "inferred";
  return kind == InspectedKind::kOnnx ? "modelled" : "quoted";
}

}  // namespace

std::string to_json(const InspectResult& result) {
  Json json = Json::object();
  // An ordered object copies its members when it grows.
  json.get_ref<Json::object_t&>().reserve(32);
  json["schema"] = 1;
  json["kind"] = to_string(result.kind);
  json["path"] = result.path;
  json["name"] = or_null(result.name);
  json["engine_basis"] = basis_of(result.kind);
  json["build"] = build_json(result.build);
  json["inputs"] = array_of(result.inputs, tensor_json);
  json["outputs"] = array_of(result.outputs, tensor_json);
  json["gear_flag"] = or_null(result.gear_flag);
  json["gears"] = result.gears;
  json["messages"] = array_of(result.messages, message_json);
  json["engine_times"] = array_of(result.engine_times, time_json);
  json["output_comparison"] = array_of(result.output_comparison, comparison_json);
  json["placement_score"] = result.placement_score ? score_json(*result.placement_score) : Json();
  json["diagnostics"] =
      array_of(result.diagnostics, [](const Diagnostic& d) { return json_of(d); });

  // As a tree, the two long lists would take several times the memory of their text.
  std::string text = dump(json);
  text.pop_back();
  text += ",\"conversions\":[";
  for (const InsertedConversion& conversion : result.conversions)
    text += (text.back() == '[' ? "" : ",") + dump(conversion_json(conversion, result));
  text += "],\"ops\":[";
  for (const InspectedOp& op : result.ops)
    text += (text.back() == '[' ? "" : ",") + dump(op_json(op));
  text += "]}";
  return text;
}

}  // namespace shapewright
