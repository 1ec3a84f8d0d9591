#include "report/padding_views.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "report/views.h"

namespace shapewright {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kMostNames = 3;
constexpr std::size_t kMostFills = 6;

// JSON has no infinity.
Json number_json(double number) {
  if (!std::isfinite(number)) return fmt::format("{}", number);
  const bool is_whole = std::abs(number) < 0x1p53 && number == std::floor(number);
  return is_whole ? Json(static_cast<std::int64_t>(number)) : Json(number);
}

Json output_json(const OutputPadding& output) {
  Json json = {{"verdict", to_string(output.verdict)},
               {"node", output.node.empty() ? Json() : Json(output.node)},
               {"reason", output.reason},
               {"borders", Json::array()}};
  for (const Border& border : output.borders)
    json["borders"].push_back({{"axis", border.axis}, {"width", border.width}});
  return json;
}

// Outputs with one verdict for one reason share a line, as a decoder's caches do.
std::string outputs_text(const PaddingResult& result, bool verbose) {
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  std::map<std::string, std::size_t> group_of;
  for (const OutputPadding& output : result.outputs) {
    std::string verdict = verdict_text(output);
    if (!output.reason.empty()) verdict += "\n    " + printable(output.reason);
    const std::size_t at = group_of.try_emplace(verdict, groups.size()).first->second;
    if (at == groups.size()) groups.emplace_back().first = std::move(verdict);
    groups[at].second.push_back(printable(output.name));
  }
  std::string text;
  std::size_t hidden = 0;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const auto& [verdict, names] = groups[i];
    if (!verbose && i >= kMostFills) {
      hidden += names.size();
    } else {
      text +=
          fmt::format("  {}: {}\n", list_some(names, verbose ? names.size() : kMostNames), verdict);
    }
  }
  return hidden == 0 ? text
                     : text + fmt::format("  and {} more outputs (--verbose lists them)\n", hidden);
}

}  // namespace

std::string verdict_text(const OutputPadding& output) {
  if (output.verdict != PaddingVerdict::kBorder) return std::string(to_string(output.verdict));
  std::vector<std::string> borders;
  for (const Border& border : output.borders) {
    borders.push_back(fmt::format(
        "the last {} of axis {}",
        border.width == 1 ? "position" : fmt::format("{} positions", border.width), border.axis));
  }
  return fmt::format("exact but for a border, {}", fmt::join(borders, " and "));
}

Json json_of(const PaddingResult& result) {
  Json json = {{"basis", "modelled"},
               {"pad", result.pad},
               {"fills", Json::object()},
               {"outputs", Json::object()}};
  for (const auto& [name, fill] : result.fills) json["fills"][name] = number_json(fill);
  for (const OutputPadding& output : result.outputs)
    json["outputs"][output.name] = output_json(output);
  json["assumptions"] = result.assumptions;
  json["checked"] = result.checked;
  return json;
}

std::string padding_text(const PaddingResult& result, bool verbose) {
  std::string text =
      fmt::format("Padding {} at the end (worked out from the graph; nothing was run)\n",
                  printable(list_some(result.pad, kMostFills)));
  text += outputs_text(result, verbose);
  std::vector<std::string> fills;
  for (const auto& [name, fill] : result.fills)
    fills.push_back(fmt::format("{}={}", printable(name), fill));
  if (!fills.empty())
    text +=
        fmt::format("  Fill values: {}\n", list_some(fills, verbose ? fills.size() : kMostFills));
  if (result.assumptions.size() > result.checked.size()) text += "  This assumes that\n";
  for (const std::string& assumption : result.assumptions) {
    if (std::ranges::count(result.checked, assumption) == 0)
      text += fmt::format("    {}\n", printable(assumption));
  }
  if (!result.checked.empty()) text += "  It needs, and a Session checks on each request, that\n";
  for (const std::string& need : result.checked) text += fmt::format("    {}\n", printable(need));
  return text;
}

std::string to_json(const PaddingResult& result) {
  Json json = {{"schema", 1}};
  json.update(json_of(result));
  json["diagnostics"] = Json::array();
  for (const Diagnostic& diagnostic : result.diagnostics)
    json["diagnostics"].push_back(json_of(diagnostic));
  return dump(json);
}

std::string to_text(const PaddingResult& result, bool verbose) {
  std::string text = padding_text(result, verbose);
  if (!result.diagnostics.empty()) text += '\n';
  for (const Diagnostic& diagnostic : result.diagnostics) text += to_text(diagnostic);
  return text;
}

}  // namespace shapewright
