#include "analysis/labels.h"

#include <algorithm>
#include <utility>

#include "analysis/dim_name.h"
#include "analysis/pass.h"
#include "symbolic/algebra.h"

namespace shapewright {
namespace {

bool bears_out(Branch& graph, Expr dim, Expr label) {
  const Condition is_smallest = ge(dim, label);
  if (symbolic::Facts().given(ge(dim, 2)).proves(is_smallest) ||
      !graph.facts.given(ge(dim, 2)).proves(is_smallest) || !graph.facts.proves(ge(label, 0))) {
    return false;
  }
  return std::ranges::all_of(graph.constraints, [&](const Constraint& constraint) {
    if (constraint.kind != ConstraintKind::kRequirement) return true;
    const Expr labelled = symbolic::substitute(constraint.expr.value(), dim, label);
    return labelled == constraint.expr.value() ||
           graph.facts.proves(symbolic::as_condition(labelled));
  });
}

}  // namespace

std::set<std::string> confirmed_labels(std::shared_ptr<const Module> module,
                                       const std::shared_ptr<symbolic::Scope>& scope,
                                       const Inputs& inputs, const Registry& registry) {
  Branch graph = run_pass(std::move(module), scope, inputs.values, registry, nullptr).findings;
  const auto symbol = [&](std::string_view name) {
    const auto found = std::ranges::find(inputs.symbols, name, &SymbolInfo::name);
    if (found == inputs.symbols.end()) throw UsageError("only a label has this name");
    return scope->symbol_at(static_cast<std::int32_t>(found - inputs.symbols.begin())).expr;
  };
  std::set<std::string> confirmed;
  for (const auto& [formula, name] : inputs.labels) {
    try {
      const std::optional<Expr> label = parse_formula(formula, symbol);
      if (label && bears_out(graph, symbol(name), *label)) confirmed.insert(formula);
    } catch (const Error&) {
      // A free symbol is right in any case.
      continue;
    }
  }
  return confirmed;
}

}  // namespace shapewright
