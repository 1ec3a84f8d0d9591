#include "ascend/verdict.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "ascend/acl_outputs.h"
#include "ascend/atc_command.h"
#include "ascend/float16_range.h"
#include "ascend/gear_rules.h"
#include "ascend/layout.h"
#include "ascend/opset_rules.h"
#include "ascend/placement.h"
#include "ascend/quirks.h"
#include "ascend/shape_rules.h"
#include "graph/source_op.h"

namespace shapewright::ascend {
namespace {

std::vector<Placement> to_placements(Sites sites, const Layout& layout, const Analysis& shown) {
  std::vector<Placement> placements;
  placements.reserve(sites.nodes.size());
  for (std::size_t i = 0; i < sites.nodes.size(); ++i) {
    Site& site = sites.nodes[i];
    if (is_helper(*site.node)) continue;
    const bool computes =
        site.choice.engine == Engine::kAiCore || site.choice.engine == Engine::kAiCpu;
    placements.push_back({.node = std::string(site.node->name),
                          .op = std::string(source_op(*site.node)),
                          .engine = site.choice.engine,
                          .confidence = site.choice.confidence,
                          .kernel = std::string(site.choice.kernel_name),
                          .format = std::string(computes ? to_string(layout.node_formats[i]) : ""),
                          .reason = std::move(site.choice.reason)});
    for (const ValueId id : site.node->outputs) {
      if (id != kNoValue) placements.back().shapes.push_back(shown.value(id).shape);
    }
  }
  return placements;
}

// `shown` has the shapes that the placements list.
CheckResult judge(InferResult inference, const Target& target, const Analysis& shown,
                  ConstantPeaks* peaks = nullptr) {
  CheckResult result{.inference = std::move(inference),
                     .target = {.soc = target.soc.name,
                                .precision_mode = std::string(to_string(target.mode)),
                                .cann_version = target.cann_version,
                                .ai_cores = target.soc.ai_cores}};
  const ModelView model(result.inference);
  const Lowering lowering(model, target);
  Findings findings;
  for (const Diagnostic& diagnostic : target.diagnostics) findings.add(diagnostic);

  // ATC's ONNX parser never sees a MindIR model.
  const bool is_onnx = !is_from_mindspore(model.module());
  if (is_onnx) check_opsets(model.module(), findings);
  Sites sites = place_nodes(model, target, lowering, findings);
  check_function_bodies(model, lowering, findings);
  check_shapes(model, target.soc, sites, findings);
  check_quirks(model, sites, findings);
  check_float16_range(model, target, sites, findings, peaks);
  result.atc = atc_command(model, target, findings);
  if (!is_onnx) {
    result.atc.reset();
    findings.add({.code = "inferred-placement",
                  .severity = Severity::kNote,
                  .message = "ATC cannot read MindIR, so MindSpore Lite converts it; the CANN "
                             "kernel of each operator is inferred",
                  .hint = "Lite may fuse or rewrite operators; profile the converted model and "
                          "compare with `shapewright inspect`"});
  }

  Layout layout = estimate_layout(model, sites);
  result.acl_outputs = describe_outputs(model, layout);
  // The longer names come from ATC's ONNX parser.
  for (AclOutput& output : result.acl_outputs) {
    if (!is_onnx) output.acl_name = output.name;
  }
  result.placement = to_placements(std::move(sites), layout, shown);
  result.conversions = std::move(layout.conversions);
  result.weight_conversions = std::move(layout.weight_conversions);

  result.diagnostics = result.inference.diagnostics;
  for (Diagnostic& diagnostic : findings.take())
    result.diagnostics.push_back(std::move(diagnostic));
  std::ranges::stable_sort(result.diagnostics, std::greater(), &Diagnostic::severity);
  if (has_errors(result.diagnostics)) result.atc.reset();
  return result;
}

}  // namespace

CheckResult judge(InferResult inference, const Target& target) {
  const Analysis& shown = *inference.analysis;
  return judge(std::move(inference), target, shown);
}

CheckResult judge_geared(InferResult inference, const std::function<InferResult(const Dims&)>& at,
                         std::vector<Dims> gears, const Target& target) {
  ConstantPeaks peaks;
  const auto judge_at = [&](const Dims& gear) {
    return judge(at(gear), target, *inference.analysis, &peaks);
  };
  const std::size_t largest = largest_gear(inference, gears);
  CheckResult result = judge_at(gears[largest]);

  // Some findings depend on the sizes.
  std::set<std::pair<std::string, std::string>> seen;
  for (const Diagnostic& found : result.diagnostics) seen.emplace(found.code, found.node);
  for (std::size_t i = 0; i < gears.size(); ++i) {
    if (i == largest) continue;
    for (Diagnostic& found : judge_at(gears[i]).diagnostics) {
      if (!seen.emplace(found.code, found.node).second) continue;
      found.message = fmt::format("in gear {}, {}", i + 1, found.message);
      result.diagnostics.push_back(std::move(found));
    }
  }
  result.largest_gear = std::exchange(result.inference, std::move(inference));
  result.dims = std::move(gears);
  return result;
}

std::vector<Diagnostic> obstacles_to_gears(const InferResult& gear, const Target& target) {
  // Not all of judge(), which reads the weights.
  const ModelView model(gear);
  Findings findings;
  const Lowering lowering(model, target);
  Sites sites = place_nodes(model, target, lowering, findings);
  check_shapes(model, target.soc, sites, findings);
  atc_command(model, target, findings);
  std::vector<Diagnostic> diagnostics = gear.diagnostics;
  for (Diagnostic& diagnostic : findings.take()) diagnostics.push_back(std::move(diagnostic));
  std::erase_if(diagnostics, [](const Diagnostic& d) {
    return d.code != "data-dependent-shape" && d.code != "inexpressible-input" &&
           d.code != "zero-dim" && (d.code != "illegal-size" || d.severity != Severity::kError);
  });
  return diagnostics;
}

bool rule_out_gears(std::span<const Diagnostic> obstacles, std::size_t gears) {
  return std::ranges::any_of(obstacles, [&](const Diagnostic& d) {
    return d.severity == Severity::kError || d.code == "inexpressible-input" ||
           (d.code == "data-dependent-shape" && gears > 1);
  });
}

}  // namespace shapewright::ascend
