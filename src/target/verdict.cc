#include "target/verdict.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "target/acl_outputs.h"
#include "target/atc_command.h"
#include "target/float16_range.h"
#include "target/ignored_attributes.h"
#include "target/layout.h"
#include "target/opset_rules.h"
#include "target/placement.h"
#include "target/shape_rules.h"

namespace shapewright::target {
namespace {

std::vector<Placement> to_placements(Sites sites, const Layout& layout) {
  std::vector<Placement> placements;
  placements.reserve(sites.nodes.size());
  for (std::size_t i = 0; i < sites.nodes.size(); ++i) {
    Site& site = sites.nodes[i];
    const bool computes =
        site.choice.engine == Engine::kAiCore || site.choice.engine == Engine::kAiCpu;
    placements.push_back({.node = std::string(site.node->name),
                          .op = std::string(site.node->op),
                          .engine = site.choice.engine,
                          .confidence = site.choice.confidence,
                          .kernel = std::string(site.choice.kernel_name),
                          .format = std::string(computes ? to_string(layout.node_formats[i]) : ""),
                          .reason = std::move(site.choice.reason)});
  }
  return placements;
}

}  // namespace

CheckResult judge(InferResult inference, const Target& target) {
  CheckResult result{.inference = std::move(inference),
                     .target = {.soc = target.soc.name,
                                .precision_mode = std::string(to_string(target.mode)),
                                .cann_version = target.cann_version,
                                .ai_cores = target.soc.ai_cores}};
  const ModelView model(result.inference);
  const Lowering lowering(model, target);
  Findings findings;
  for (const Diagnostic& diagnostic : target.diagnostics) findings.add(diagnostic);

  check_opsets(model.module(), findings);
  Sites sites = place_nodes(model, target, lowering, findings);
  check_function_bodies(model, lowering, findings);
  check_shapes(model, target.soc, sites, findings);
  check_ignored_attributes(model, sites, findings);
  check_float16_range(model, target, sites, findings);
  result.atc = atc_command(model, target, findings);

  Layout layout = estimate_layout(model, sites);
  result.outputs = describe_outputs(model, layout);
  result.placement = to_placements(std::move(sites), layout);
  result.conversions = std::move(layout.conversions);
  result.weight_conversions = std::move(layout.weight_conversions);

  result.diagnostics = result.inference.diagnostics;
  for (Diagnostic& diagnostic : findings.take())
    result.diagnostics.push_back(std::move(diagnostic));
  std::ranges::stable_sort(result.diagnostics, std::greater(), &Diagnostic::severity);
  if (has_errors(result.diagnostics)) result.atc.reset();
  return result;
}

}  // namespace shapewright::target
