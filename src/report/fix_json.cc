#include <string>

#include <nlohmann/json.hpp>

#include "report/views.h"
#include "shapewright/fix.h"

namespace shapewright {
namespace {

using Json = nlohmann::ordered_json;

}  // namespace

std::string to_json(const FixResult& result) {
  Json json = Json::object();
  json["schema"] = 1;
  json["files"] = result.files;
  json["rewrites"] = Json::array();
  for (const Rewrite& rewrite : result.rewrites) {
    Json& entry = json["rewrites"].emplace_back();
    entry["rule"] = rewrite.rule;
    entry["node"] = or_null(rewrite.node);
    entry["op"] = or_null(rewrite.op);
    entry["exact"] = rewrite.exact;
    entry["detail"] = or_null(rewrite.detail);
  }
  json["unfixed"] = Json::array();
  for (const Unfixed& problem : result.unfixed) {
    Json& entry = json["unfixed"].emplace_back();
    entry["code"] = problem.code;
    entry["node"] = or_null(problem.node);
    entry["op"] = or_null(problem.op);
    entry["reason"] = problem.reason;
    entry["hint"] = or_null(problem.hint);
  }
  json["diagnostics"] = Json::array();
  for (const Diagnostic& diagnostic : result.diagnostics)
    json["diagnostics"].push_back(json_of(diagnostic));

  // The two checks are spliced in as text, which spares parsing them again.
  std::string text = dump(json);
  text.resize(text.rfind('}'));
  return text + ",\"before\":" + to_json(result.before) +
         ",\"after\":" + (result.after ? to_json(*result.after) : "null") + "}";
}

}  // namespace shapewright
