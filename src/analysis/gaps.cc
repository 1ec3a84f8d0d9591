#include "analysis/gaps.h"

#include <algorithm>
#include <string>

#include <fmt/core.h>

#include "base/text.h"
#include "graph/source_op.h"
#include "ops/iteration.h"
#include "ops/nature.h"

namespace shapewright {
namespace {

bool is_sized(const Value& value) {
  if (value.cases) return is_sized(value.cases->if_true) && is_sized(value.cases->if_false);
  if (value.maybe) return value.maybe->present == false || is_sized(value.maybe->content);
  if (value.sequence) return value.sequence->length.is_known();
  return value.is_absent || (value.shape && std::ranges::all_of(*value.shape, &Expr::is_known));
}

// What the data decide is a matter for run time. What the sizes and constants decide is ours.
bool is_unread(const Analysis& analysis, const Node& node, std::size_t input) {
  if (!node.domain.empty() || input >= node.inputs.size() || node.inputs[input] == kNoValue)
    return false;
  const Value& value = analysis.value(node.inputs[input]);
  return !value.from_data && !value.pattern && !is_listable(value) && value.shape &&
         std::ranges::count(*value.shape, Expr(0)) == 0;
}

std::string unchecked_at(const Analysis& analysis, const Node& node) {
  if (analysis.visit(node) == Visit::kNoRule || uses_stored_shape(node))
    return "it has no shape rule";
  for (const std::vector<ValueId>* ids : {&node.inputs, &node.outputs}) {
    for (const ValueId id : *ids) {
      if (id != kNoValue && !is_sized(analysis.value(id)))
        return fmt::format("the shape of {} is unknown", quote(analysis.module->name_of(id)));
    }
  }
  if (is_unread(analysis, node, 1) && nature_of(node).has(trait::kTakesPositions))
    return "its indices could not be worked out";
  if (node.op == "If" && is_unread(analysis, node, 0))
    return "its condition could not be worked out";
  return "";
}

}  // namespace

std::optional<Diagnostic> find_gap(const PassResult& pass) {
  const std::vector<Diagnostic>& found = pass.findings.diagnostics;
  const auto by_rule = std::ranges::find_if(found, [](const Diagnostic& d) {
    return d.code == kIncompleteSizes || d.code == "unfitted-requirement";
  });
  if (by_rule != found.end()) return *by_rule;

  const Analysis& analysis = *pass.analysis;
  std::optional<Diagnostic> gap;
  const auto look_at = [&](const Node& node) {
    if (gap || analysis.visit(node) == Visit::kSkipped) return;
    const std::string why = unchecked_at(analysis, node);
    if (why.empty()) return;
    gap = {std::string(kIncompleteSizes), Severity::kWarning, std::string(node.name),
           fmt::format("the legal sizes are incomplete: {} {} is not checked, as {}",
                       printable(source_op(node)), quote(node.name), why),
           "run the model at the sizes that you need; `infer --verbose` shows what is unknown"};
  };
  for_each_node(analysis.module->graph, look_at);
  for (const Function& function : analysis.module->functions) for_each_node(function.body, look_at);
  return gap;
}

}  // namespace shapewright
