#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "ascend/atc_command.h"
#include "base/dims_text.h"
#include "base/text.h"
#include "program/plan_data.h"
#include "report/padding_views.h"
#include "report/views.h"
#include "shapewright/make_plan.h"

namespace shapewright {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kMostPlanGears = 12;

PaddingResult padding_of(const Plan& plan) {
  PaddingResult padding{.pad = plan.pad(), .assumptions = data_of(plan).assumptions};
  const auto add_check = [&](const std::string& text) {
    if (std::ranges::count(padding.assumptions, text) > 0 &&
        std::ranges::count(padding.checked, text) == 0)
      padding.checked.push_back(text);
  };
  for (const auto& [a, b] : data_of(plan).ties) add_check(program::tie_text(a, b));
  for (const program::Guard& guard : data_of(plan).guards) add_check(guard.text);
  for (const PlanInput& input : plan.inputs()) {
    if (input.fill) padding.fills[input.name] = *input.fill;
  }
  for (const PlanOutput& output : plan.outputs()) padding.outputs.push_back(output.padding);
  return padding;
}

}  // namespace

std::string to_json(const PlanResult& result) {
  Json json = {{"schema", 1}};
  for (const char* key :
       {"fingerprint", "symbols", "dims", "atc_flags", "padding", "soc", "precision_mode"})
    json[key] = nullptr;
  if (const std::optional<Plan>& plan = result.plan) {
    json["fingerprint"] = plan->fingerprint();
    json["symbols"] = plan->symbols();
    json["dims"] = Json::array();
    for (const PlanGear& gear : plan->gears()) json["dims"].push_back(gear.dims);
    json["atc_flags"] = plan->atc_flags();
    if (!plan->soc().empty()) {
      json["soc"] = plan->soc();
      json["precision_mode"] = plan->precision_mode();
    }
    if (!plan->pad().empty()) json["padding"] = json_of(padding_of(*plan));
  }
  json["diagnostics"] = Json::array();
  for (const Diagnostic& diagnostic : result.diagnostics)
    json["diagnostics"].push_back(json_of(diagnostic));
  return dump(json);
}

std::string to_text(const PlanResult& result, bool verbose) {
  std::string text;
  if (const std::optional<Plan>& plan = result.plan) {
    const std::vector<PlanGear>& gears = plan->gears();
    text = gears.empty() ? "No gears: every request is for a dynamic backend\n" : "Gears\n";
    for (std::size_t g = 0; g < gears.size() && (verbose || g < kMostPlanGears); ++g)
      text += "  " +
              (gears[g].dims.empty() ? "the model's fixed shapes" : dims_text(gears[g].dims)) +
              "\n";
    if (!verbose && gears.size() > kMostPlanGears)
      text += fmt::format("  and {} more (--verbose lists them)\n", gears.size() - kMostPlanGears);
    if (!plan->pad().empty()) text += padding_text(padding_of(*plan), verbose);
    if (!plan->atc_flags().empty())
      text += "Flags for atc\n  " + ascend::shell_line(plan->atc_flags()) + "\n";
    if (!result.diagnostics.empty()) text += '\n';
  }
  for (const Diagnostic& diagnostic : result.diagnostics) text += to_text(diagnostic);
  return text;
}

}  // namespace shapewright
