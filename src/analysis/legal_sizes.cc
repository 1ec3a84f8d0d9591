#include "analysis/legal_sizes.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "analysis/size_text.h"
#include "base/text.h"
#include "symbolic/algebra.h"
#include "symbolic/facts.h"
#include "symbolic/print.h"

namespace shapewright {
namespace {

using symbolic::Interval;
using symbolic::SizeSet;

// Reached only by conditions with floats or products, which are tried size by size.
constexpr std::int64_t kSolveBudget = 400'000;

Interval interval_of(const Range& range) { return {range.min, range.max.value_or(kInt64Max)}; }

bool is_requirement(const Constraint& constraint) {
  return constraint.kind == ConstraintKind::kRequirement;
}

LegalSizes solve_one(const SymbolInfo& symbol, std::span<const Constraint* const> constraints) {
  LegalSizes legal{.symbols = {symbol.name}};
  SizeSet sizes = SizeSet::of(interval_of(symbol.range));
  // Later requirements tend to imply earlier ones, whose nodes are then not worth naming.
  for (const Constraint* constraint : std::views::reverse(constraints)) {
    if (narrow(sizes, !constraint->condition, kSolveBudget).empty()) continue;
    sizes = narrow(sizes, constraint->condition, kSolveBudget);
    if (std::ranges::count(legal.nodes, constraint->node) == 0)
      legal.nodes.insert(legal.nodes.begin(), constraint->node);
  }
  if (sizes.empty()) {
    legal.text = "no " + symbol.name + " is legal";
    return legal;
  }
  const Interval hull = sizes.hull();
  legal.text = describe_sizes(symbol.name, sizes, interval_of(symbol.range));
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
    if (symbolic::as_atom(relation.condition.value(), symbolic::Opcode::kOr) == nullptr) continue;
    symbolic::Facts others;
    for (const Constraint& other : relations) {
      if (&other != &relation) others.learn(other.condition);
    }
    const Condition restated = others.decide(relation.condition);
    if (!restated.is_false()) relation.condition = restated;
  }
}

bool is_broken(const Inputs& inputs, const Constraint& constraint) {
  try {
    return inputs.bind(constraint.condition.value()) == 0;
  } catch (const Error&) {
    return false;
  }
}

// The legal sizes next to a symbol's own, with every other symbol as it is.
std::vector<std::string> nearest_sizes(const Inputs& inputs,
                                       std::span<const Constraint> constraints,
                                       std::int32_t index) {
  const SymbolInfo& symbol = inputs.symbols[static_cast<std::size_t>(index)];
  const std::int64_t size = symbol.value.value_or(0);
  std::vector<Condition> conditions;
  for (const Constraint& constraint : constraints | std::views::filter(is_requirement)) {
    if (std::ranges::count(symbolic::symbols_in(constraint.condition.value()), index) == 0)
      continue;
    const Expr holds = inputs.bind(constraint.condition.value(), index);
    if (holds.is_constant() || symbolic::summary_of(holds).has_one_symbol())
      conditions.push_back(symbolic::as_condition(holds));
  }
  const auto solve = [&](Interval within) {
    SizeSet sizes = SizeSet::of(intersect(within, interval_of(symbol.range)));
    for (const Condition condition : conditions) sizes = narrow(sizes, condition, kSolveBudget);
    return sizes;
  };
  SizeSet sizes = solve({0, kInt64Max});
  constexpr std::int64_t kNearby = 512;
  if (sizes.exact_up_to < size + kNearby) sizes = solve({size - kNearby, size + kNearby});
  std::vector<std::string> options;
  for (const std::optional<std::int64_t> near :
       {sizes.at_or_below(size - 1), sizes.at_or_above(size + 1)}) {
    if (near && *near <= sizes.exact_up_to)
      options.push_back(fmt::format("{}={}", symbol.name, *near));
  }
  return options;
}

}  // namespace

std::vector<LegalSizes> solve_legal_sizes(const Inputs& inputs,
                                          std::span<const Constraint> constraints) {
  std::vector<std::vector<const Constraint*>> by_symbol(inputs.symbols.size());
  std::vector<Constraint> relations;
  for (const Constraint& constraint : constraints | std::views::filter(is_requirement)) {
    const std::vector<std::int32_t> symbols = symbolic::symbols_in(constraint.condition.value());
    if (symbols.size() == 1) {
      by_symbol.at(static_cast<std::size_t>(symbols[0])).push_back(&constraint);
    } else {
      relations.push_back(constraint);
    }
  }
  tighten(relations);
  std::vector<LegalSizes> legal;
  for (std::size_t i = 0; i < by_symbol.size(); ++i) {
    if (!by_symbol[i].empty()) legal.push_back(solve_one(inputs.symbols[i], by_symbol[i]));
  }
  for (const Constraint& relation : relations) {
    if (relation.condition.is_true()) continue;
    legal.push_back(
        {.text = symbolic::to_short_string(relation.condition), .nodes = {relation.node}});
    for (const std::int32_t index : symbolic::symbols_in(relation.condition.value())) {
      legal.back().symbols.push_back(inputs.symbols.at(static_cast<std::size_t>(index)).name);
    }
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
               stated->second.max != sizes.range->max) {
      diagnostics.push_back({"range-too-wide", Severity::kWarning, sizes.nodes.back(),
                             fmt::format("the range of {} goes up to {}, but the model needs {}",
                                         name, *stated->second.max, sizes.text),
                             fmt::format("use --range {}={}..{}", name, sizes.range->min,
                                         sizes.range->max.value_or(0))});
    }
  }
}

void explain_illegal_sizes(const Inputs& inputs, std::span<const Constraint> constraints,
                           std::vector<Diagnostic>& diagnostics) {
  const Constraint* first = nullptr;
  std::string culprits;
  std::set<std::int32_t> blamed;
  std::vector<std::string> advice;
  for (const Constraint& constraint : constraints) {
    if (!is_broken(inputs, constraint)) continue;
    // The constraints after a broken assumption say nothing about these sizes.
    if (!is_requirement(constraint)) break;
    std::vector<std::string> given;
    std::vector<std::string> options;
    for (const std::int32_t index : symbolic::symbols_in(constraint.condition.value())) {
      const SymbolInfo& symbol = inputs.symbols.at(static_cast<std::size_t>(index));
      if (!symbol.value) continue;
      given.push_back(fmt::format("{}={}", symbol.name, *symbol.value));
      if (!blamed.insert(index).second) continue;
      for (std::string& option : nearest_sizes(inputs, constraints, index))
        options.push_back(std::move(option));
    }
    if (first == nullptr) {
      first = &constraint;
      culprits = fmt::to_string(fmt::join(given, ", "));
    }
    if (!options.empty()) advice.push_back(fmt::to_string(fmt::join(options, " or ")));
  }
  if (first == nullptr) return;

  const auto is_illegal = [](const Diagnostic& d) {
    return d.code == "illegal-size" && d.severity == Severity::kError;
  };
  const auto found = std::ranges::find_if(diagnostics, is_illegal);
  Diagnostic error = found != diagnostics.end()
                         ? *found
                         : Diagnostic{"illegal-size", Severity::kError, first->node,
                                      fmt::format("{}: it needs {}", quote(first->node),
                                                  symbolic::to_short_string(first->condition))};
  error.message = fmt::format("{} fails at {}", culprits, error.message);
  error.hint = advice.empty() ? "the model needs " + symbolic::to_short_string(first->condition)
                              : fmt::format("try {}", fmt::join(advice, ", and "));
  std::erase_if(diagnostics, is_illegal);
  diagnostics.insert(diagnostics.begin(), std::move(error));
}

}  // namespace shapewright
