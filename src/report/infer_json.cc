#include <algorithm>
#include <bit>
#include <utility>

#include <nlohmann/json.hpp>

#include "base/checked.h"
#include "base/text.h"
#include "report/views.h"

namespace shapewright {
namespace {

using Json = nlohmann::ordered_json;

// JSON allows DEL, the C1 controls and those that reorder text, but a terminal would obey them.
std::string without_controls(std::string json) {
  std::string result;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const auto lead = static_cast<unsigned char>(json[at]);
    if (lead != 0x7F && lead < 0xC0) continue;
    const std::string character =
        json.substr(at, static_cast<std::size_t>(std::max(std::countl_one(lead), 1)));
    if (printable(character) == character) continue;
    const std::string escaped = Json(character).dump(-1, ' ', true);
    result.append(json, copied, at - copied).append(escaped, 1, escaped.size() - 2);
    copied = at + character.size();
  }
  return copied == 0 ? std::move(json) : std::move(result.append(json, copied));
}

Json named(std::span<const TensorInfo> tensors) {
  Json list = Json::array();
  for (const TensorInfo& tensor : tensors) {
    list.push_back({{"name", tensor.name}});
    list.back().update(json_of(tensor));
  }
  return list;
}

Json json_of(const SymbolInfo& symbol) {
  Json json = {{"name", symbol.name},
               {"kind", to_string(symbol.kind)},
               {"min", symbol.range.min == kInt64Min ? Json() : Json(symbol.range.min)},
               {"max", or_null(symbol.range.max)}};
  if (symbol.kind == SymbolKind::kInput) json["value"] = or_null(symbol.value);
  if (symbol.kind == SymbolKind::kData) {
    json["node"] = symbol.node;
    json["bound"] = symbol.bound ? shapewright::json_of(*symbol.bound) : Json();
  }
  if (symbol.definition) json["definition"] = shapewright::json_of(*symbol.definition);
  return json;
}

Json json_of(const LegalSizes& legal) {
  Json json = {{"symbols", legal.symbols}, {"text", legal.text}, {"nodes", legal.nodes}};
  if (legal.range) {
    json["min"] = legal.range->min;
    json["max"] = or_null(legal.range->max);
    json["multiple_of"] = legal.multiple_of > 0 ? Json(legal.multiple_of) : Json();
  }
  return json;
}

}  // namespace

std::string_view to_string(ValueKind kind) {
  if (kind == ValueKind::kSequence) return "sequence";
  return kind == ValueKind::kOptional ? "optional" : "tensor";
}

std::string_view to_string(SymbolKind kind) {
  if (kind == SymbolKind::kData) return "data";
  return kind == SymbolKind::kDefined ? "defined" : "input";
}

std::string_view to_string(ConstraintKind kind) {
  if (kind == ConstraintKind::kAssumption) return "assumption";
  return kind == ConstraintKind::kRunTime ? "run_time" : "requirement";
}

Json json_of(const Diagnostic& diagnostic) {
  return {{"code", diagnostic.code},
          {"severity", to_string(diagnostic.severity)},
          {"node", diagnostic.node.empty() ? Json() : Json(diagnostic.node)},
          {"message", diagnostic.message},
          {"hint", diagnostic.hint.empty() ? Json() : Json(diagnostic.hint)}};
}

Json json_of(Expr expr) {
  if (expr.is_constant()) return or_null(expr.constant());
  return expr.is_known() ? Json(to_string(expr)) : Json();
}

Json json_of(const TensorInfo& tensor) {
  Json json = {{"dtype", tensor.dtype == DType::kUnknown ? Json() : Json(to_string(tensor.dtype))},
               {"shape", tensor.shape ? Json::array() : Json()}};
  for (const Expr dim : tensor.shape.value_or(Shape())) json["shape"].push_back(json_of(dim));
  if (tensor.kind != ValueKind::kTensor) json["kind"] = to_string(tensor.kind);
  if (!tensor.reason.empty()) json["reason"] = tensor.reason;
  return json;
}

void add_sizes(Json& object, const InferResult& result) {
  object["inputs"] = named(result.inputs);
  object["outputs"] = named(result.outputs);
  object["symbols"] = Json::array();
  for (const SymbolInfo& symbol : result.symbols) object["symbols"].push_back(json_of(symbol));
  object["constraints"] = Json::array();
  for (const Constraint& constraint : result.constraints) {
    object["constraints"].push_back({{"expr", to_string(constraint.expr)},
                                     {"node", constraint.node},
                                     {"kind", to_string(constraint.kind)}});
  }
  object["legal_sizes"] = Json::array();
  for (const LegalSizes& legal : result.legal_sizes)
    object["legal_sizes"].push_back(json_of(legal));
  object["legal_sizes_complete"] = result.legal_sizes_gap.empty();
}

std::string dump(const Json& json) {
  return without_controls(json.dump(-1, ' ', false, Json::error_handler_t::replace));
}

std::string to_json(const Diagnostic& diagnostic) {
  return dump({{"schema", 1}, {"diagnostics", Json::array({json_of(diagnostic)})}});
}

std::string to_json(const InferResult& result) {
  Json json = {{"schema", 1}};
  add_sizes(json, result);
  json["diagnostics"] = Json::array();
  for (const Diagnostic& diagnostic : result.diagnostics)
    json["diagnostics"].push_back(json_of(diagnostic));
  // An ordered object is searched on every insertion, so the tensors are written one by one.
  std::string text = dump(json);
  text.pop_back();
  text += ",\"tensors\":{";
  for (const TensorInfo& tensor : result.tensors) {
    if (&tensor != result.tensors.data()) text += ',';
    text += dump(tensor.name) + ':' + dump(json_of(tensor));
  }
  return text + "}}";
}

}  // namespace shapewright
