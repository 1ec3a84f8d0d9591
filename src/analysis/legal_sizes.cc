#include "analysis/legal_sizes.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "analysis/size_text.h"
#include "symbolic/algebra.h"
#include "symbolic/facts.h"
#include "symbolic/print.h"

namespace shapewright {
namespace {

using symbolic::Interval;
using symbolic::SizeSet;

LegalSizes solve_one(const SymbolInfo& symbol, std::span<const Constraint* const> constraints) {
  LegalSizes legal{.symbols = {symbol.name}};
  SizeSet sizes = SizeSet::of(interval_of(symbol.range));
  Condition all = true;
  // Later requirements tend to imply earlier ones, whose nodes are then not worth naming.
  for (const Constraint* constraint : std::views::reverse(constraints)) {
    if (narrow(sizes, !constraint->expr, kSolveBudget).empty()) continue;
    sizes = narrow(sizes, constraint->expr, kSolveBudget);
    all = all && constraint->expr;
    if (std::ranges::count(legal.nodes, constraint->node) == 0)
      legal.nodes.insert(legal.nodes.begin(), constraint->node);
  }
  // Where a set is found size by size, one pass over all conditions gets further than several.
  if (sizes.exact_up_to != kInt64Max)
    sizes = narrow(SizeSet::of(interval_of(symbol.range)), all, kSolveBudget);
  if (sizes.empty()) {
    legal.text = "no " + symbol.name + " is legal";
    return legal;
  }
  const Interval hull = sizes.hull();
  legal.text = describe_sizes(symbol.name, sizes, interval_of(symbol.range));
  if (sizes.exact_up_to != kInt64Max) legal.text += ", as " + symbolic::to_short_string(all);
  legal.range = {hull.lo, hull.has_hi() ? std::optional(hull.hi) : std::nullopt};
  legal.multiple_of = safe_multiple(sizes);
  return legal;
}

// Restates each relation given the others, as a later one often rules out an earlier one's
// alternatives.
void tighten(std::vector<Constraint>& relations) {
  constexpr std::size_t kMaxTightened = 16;
  if (relations.size() < 2 || relations.size() > kMaxTightened) return;
  for (Constraint& relation : relations) {
    if (symbolic::as_atom(relation.expr.value(), symbolic::Opcode::kOr) == nullptr) continue;
    symbolic::Facts others;
    for (const Constraint& other : relations) {
      if (&other != &relation) others.learn(other.expr);
    }
    const Condition restated = others.decide(relation.expr);
    if (!restated.is_false()) relation.expr = restated;
  }
}

}  // namespace

std::vector<LegalSizes> solve_legal_sizes(const Inputs& inputs,
                                          std::span<const Constraint> constraints) {
  std::vector<Constraint> singles;
  std::vector<Constraint> relations;
  const auto is_single = [](const Constraint& constraint) {
    return symbolic::summary_of(constraint.expr.value()).has_one_symbol();
  };
  std::ranges::partition_copy(constraints | std::views::filter(is_requirement),
                              std::back_inserter(singles), std::back_inserter(relations),
                              is_single);
  tighten(relations);
  std::ranges::copy_if(relations, std::back_inserter(singles), is_single);
  std::erase_if(relations, is_single);

  std::vector<std::vector<const Constraint*>> by_symbol(inputs.symbols.size());
  for (const Constraint& constraint : singles) {
    const std::int32_t symbol = symbolic::summary_of(constraint.expr.value()).first_symbol;
    by_symbol.at(static_cast<std::size_t>(symbol)).push_back(&constraint);
  }
  std::vector<LegalSizes> legal;
  for (std::size_t i = 0; i < by_symbol.size(); ++i) {
    if (!by_symbol[i].empty()) legal.push_back(solve_one(inputs.symbols[i], by_symbol[i]));
  }
  for (const Constraint& relation : relations) {
    if (relation.expr.is_true()) continue;
    legal.push_back({.text = symbolic::to_short_string(relation.expr), .nodes = {relation.node}});
    for (const symbolic::Atom* name : symbolic::names_in(relation.expr.value()))
      legal.back().symbols.push_back(to_string(name->expr));
  }
  return legal;
}

void check_ranges(const Inputs& inputs, std::span<const LegalSizes> legal,
                  std::vector<Diagnostic>& diagnostics) {
  for (const LegalSizes& sizes : legal) {
    if (sizes.symbols.size() != 1 || sizes.nodes.empty()) continue;
    const std::string& name = sizes.symbols[0];
    const auto stated = inputs.stated_ranges.find(name);
    if (!sizes.range) {
      diagnostics.push_back({"illegal-size", Severity::kError, sizes.nodes.back(), sizes.text, ""});
    } else if (stated != inputs.stated_ranges.end() && stated->second.max &&
               stated->second != *sizes.range) {
      diagnostics.push_back({"range-too-wide", Severity::kWarning, sizes.nodes.back(),
                             fmt::format("the range of {} is {}..{}, but it is legal only where {}",
                                         name, stated->second.min, *stated->second.max, sizes.text),
                             fmt::format("use --range {}={}..{}", name, sizes.range->min,
                                         sizes.range->max.value_or(0))});
    }
  }
}

}  // namespace shapewright
