#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include "ascend/lite_command.h"
#include "report/check.h"
#include "report/checklist.h"
#include "report/gears_views.h"
#include "report/memory_views.h"
#include "report/padding_views.h"
#include "report/views.h"

namespace shapewright {
namespace {

using Json = nlohmann::ordered_json;

// Key by key: nested initializer lists would build and copy an array for every pair.
Json placement_json(const Placement& placement, const TargetInfo& target) {
  Json json = Json::object();
  json.get_ref<Json::object_t&>().reserve(8);
  json["node"] = placement.node;
  json["op"] = placement.op;
  json["engine"] = to_string(placement.engine);
  json["confidence"] = to_string(placement.confidence);
  json["cann_version"] = target.cann_version;
  json["kernel"] = or_null(placement.kernel);
  json["format"] = or_null(placement.format);
  json["reason"] = placement.reason;
  return json;
}

Json conversion_json(const Conversion& conversion) {
  const auto dim_json = [](Expr dim) { return json_of(dim); };
  return {{"tensor", conversion.tensor},
          {"node", or_null(conversion.node)},
          {"from", conversion.from},
          {"to", conversion.to},
          {"shape", conversion.shape ? array_of(*conversion.shape, dim_json) : Json()}};
}

Json output_json(const AclOutput& output) {
  return {{"name", output.name},
          {"acl_name", output.acl_name},
          {"dtype", to_string(output.dtype)},
          {"format", output.format},
          {"shape", or_null(output.shape)},
          {"bytes", output.bytes ? json_of(*output.bytes) : Json()},
          {"max_bytes", or_null(output.max_bytes)}};
}

}  // namespace

std::string to_json(const CheckResult& result) {
  const TargetInfo& target = result.target;
  Json json = {{"schema", 1}};
  json["target"] = {{"soc", target.soc},
                    {"precision_mode", target.precision_mode},
                    {"cann_version", target.cann_version},
                    {"ai_cores", target.ai_cores > 0 ? Json(target.ai_cores) : Json()},
                    {"basis", is_mindir(result.inference) ? "inferred" : "modelled"}};
  // An ordered object copies its members when it grows, and `placement` may be huge.
  json.get_ref<Json::object_t&>().reserve(64);
  add_sizes(json, result.inference);
  json["diagnostics"] =
      array_of(result.diagnostics, [](const Diagnostic& d) { return json_of(d); });
  json["atc"] = or_null(result.atc);
  if (result.gears) json.update(json_of(*result.gears));
  if (!result.dims.empty()) json["dims"] = result.dims;
  if (result.padding) json["padding"] = json_of(*result.padding);
  if (result.memory) json["memory"] = json_of(*result.memory);
  if (const std::optional<LiteConversion> lite = lite_conversion(result)) {
    json["lite_command"] = lite->command;
    json["lite_config"] = lite->config;
  }
  add_checklist(json, result);
  json["acl_outputs"] = array_of(result.acl_outputs, output_json);
  json["conversions"] = array_of(result.conversions, conversion_json);
  json["weight_conversions"] = array_of(result.weight_conversions, conversion_json);
  json["placement"] =
      array_of(result.placement, [&](const Placement& p) { return placement_json(p, target); });
  return dump(json);
}

}  // namespace shapewright
