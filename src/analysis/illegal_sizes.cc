// Saying which of the given sizes are illegal, and which legal ones are nearest.

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "analysis/legal_sizes.h"
#include "base/text.h"
#include "symbolic/algebra.h"
#include "symbolic/print.h"
#include "symbolic/size_set.h"

namespace shapewright {
namespace {

using symbolic::Interval;
using symbolic::SizeSet;

// For each symbol, the first of those that requirements such as `a == b` tie it to.
std::vector<std::size_t> find_ties(const Inputs& inputs, std::span<const Constraint> constraints) {
  std::vector<std::size_t> leaders(inputs.symbols.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  for (const Constraint& constraint : constraints | std::views::filter(is_requirement)) {
    const symbolic::Summary& summary = symbolic::summary_of(constraint.expr.value());
    const symbolic::Scope& scope = *symbolic::sum_of(constraint.expr.value())->scope;
    if (constraint.expr !=
        eq(scope.symbol_at(summary.first_symbol).expr, scope.symbol_at(summary.last_symbol).expr))
      continue;
    const std::size_t a = leaders.at(static_cast<std::size_t>(summary.first_symbol));
    const std::size_t b = leaders.at(static_cast<std::size_t>(summary.last_symbol));
    std::ranges::replace(leaders, std::max(a, b), std::min(a, b));
  }
  return leaders;
}

/// Finds legal sizes next to the given ones. Tied symbols move together.
class SizeAdvisor {
 public:
  SizeAdvisor(const Inputs& inputs, std::span<const Constraint> constraints)
      : inputs_(inputs), constraints_(constraints), leaders_(find_ties(inputs, constraints)) {}

  /// The symbol whose given size this one has: itself, or else one tied to it.
  std::optional<std::size_t> source_of(std::size_t symbol) const {
    if (inputs_.symbols[symbol].value) return symbol;
    for (std::size_t other = 0; other < leaders_.size(); ++other) {
      if (leaders_[other] == leaders_[symbol] && inputs_.symbols[other].value) return other;
    }
    return std::nullopt;
  }

  bool is_broken(const Constraint& constraint) const {
    return bind(constraint.expr, std::nullopt) == 0;
  }

  /// Such as "height=480" and "height=505", with every unrelated symbol as it is.
  std::vector<std::string> nearest_sizes(std::size_t symbol) const {
    std::vector<Condition> conditions;
    for (const Constraint& constraint : constraints_ | std::views::filter(is_requirement)) {
      const auto moves = [&](std::int32_t index) { return is_tied(index, symbol); };
      if (std::ranges::none_of(symbolic::symbols_in(constraint.expr.value()), moves)) continue;
      const Expr holds = bind(constraint.expr, symbol);
      if (holds.is_constant() || symbolic::summary_of(holds).has_one_symbol()) {
        conditions.push_back(symbolic::as_condition(holds));
      }
    }
    const auto solve = [&](Interval within) {
      SizeSet sizes = SizeSet::of(intersect(within, interval_of(inputs_.symbols[symbol].range)));
      for (const Condition condition : conditions) sizes = narrow(sizes, condition, kSolveBudget);
      return sizes;
    };
    const std::int64_t size = inputs_.symbols[symbol].value.value_or(0);
    SizeSet sizes = solve({0, kInt64Max});
    constexpr std::int64_t kNearby = 512;
    if (sizes.exact_up_to < size + kNearby) sizes = solve({size - kNearby, size + kNearby});
    std::vector<std::string> options;
    for (const std::optional<std::int64_t> near :
         {sizes.at_or_below(size), sizes.at_or_above(size)}) {
      std::vector<std::string> changes;
      for (std::size_t other = 0; near && *near <= sizes.exact_up_to && other < leaders_.size();
           ++other) {
        const SymbolInfo& tied = inputs_.symbols[other];
        if (leaders_[other] == leaders_[symbol] && tied.value && tied.value != near) {
          changes.push_back(fmt::format("{}={}", tied.name, *near));
        }
      }
      if (!changes.empty()) options.push_back(fmt::to_string(fmt::join(changes, ",")));
    }
    return options;
  }

 private:
  bool is_tied(std::int32_t index, std::size_t symbol) const {
    return std::cmp_less(index, leaders_.size()) &&
           leaders_[static_cast<std::size_t>(index)] == leaders_[symbol];
  }

  // The condition at the given sizes, with `moving` and those tied to it as one symbol.
  Expr bind(Condition condition, std::optional<std::size_t> moving) const {
    const symbolic::Scope& scope = *symbolic::sum_of(condition.value())->scope;
    try {
      return symbolic::substitute(
          condition.value(), [&](std::int32_t index) -> std::optional<Expr> {
            if (std::cmp_greater_equal(index, leaders_.size())) return std::nullopt;
            if (moving && is_tied(index, *moving))
              return scope.symbol_at(static_cast<std::int32_t>(*moving)).expr;
            const std::optional<std::size_t> source = source_of(static_cast<std::size_t>(index));
            return source ? inputs_.symbols[*source].value : std::nullopt;
          });
    } catch (const Error&) {
      return 1;
    }
  }

  const Inputs& inputs_;
  std::span<const Constraint> constraints_;
  std::vector<std::size_t> leaders_;
};

}  // namespace

void explain_illegal_sizes(const Inputs& inputs, std::span<const Constraint> constraints,
                           std::vector<Diagnostic>& diagnostics) {
  const SizeAdvisor advisor(inputs, constraints);
  const Constraint* first = nullptr;
  std::string culprits;
  std::set<std::size_t> blamed;
  std::set<std::string> offered;
  std::vector<std::string> advice;
  for (const Constraint& constraint : constraints) {
    if (constraint.kind == ConstraintKind::kRunTime || !advisor.is_broken(constraint)) continue;
    // The constraints after a broken assumption say nothing about these sizes.
    if (!is_requirement(constraint)) break;
    std::vector<std::string> given;
    std::vector<std::string> options;
    for (const std::int32_t index : symbolic::symbols_in(constraint.expr.value())) {
      const std::optional<std::size_t> source = advisor.source_of(static_cast<std::size_t>(index));
      if (!source) continue;
      const SymbolInfo& symbol = inputs.symbols[*source];
      given.push_back(fmt::format("{}={}", symbol.name, symbol.value.value_or(0)));
      if (!blamed.insert(*source).second) continue;
      for (const std::string& option : advisor.nearest_sizes(*source)) {
        if (offered.insert(option).second) options.push_back(option);
      }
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
                                                  symbolic::to_short_string(first->expr))};
  error.message = fmt::format("{} fails at {}", culprits, error.message);
  error.hint = advice.empty() ? "the model needs " + symbolic::to_short_string(first->expr)
                              : fmt::format("try {}", fmt::join(advice, ", and "));
  std::erase_if(diagnostics, is_illegal);
  diagnostics.insert(diagnostics.begin(), std::move(error));
}

}  // namespace shapewright
