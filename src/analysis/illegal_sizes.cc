// Saying which of the given sizes are illegal, and which legal ones are nearest.

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>
#include <unordered_set>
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

// Each costs a pass over the constraints, and nobody reads a hint with more.
constexpr std::size_t kMostBlamed = 32;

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
      : inputs_(inputs),
        constraints_(constraints),
        leaders_(find_ties(inputs, constraints)),
        first_given_(leaders_.size()) {
    for (std::size_t symbol = leaders_.size(); symbol-- > 0;) {
      if (inputs.symbols[symbol].value) first_given_[leaders_[symbol]] = symbol;
    }
    std::vector<Expr> conditions;
    for (const Constraint& constraint : constraints) conditions.push_back(constraint.expr.value());
    atoms_ = symbolic::atoms_in(conditions);
  }
  SizeAdvisor(const SizeAdvisor&) = delete;
  SizeAdvisor& operator=(const SizeAdvisor&) = delete;

  /// The symbol whose given size this one has: itself, or else one tied to it.
  std::optional<std::size_t> source_of(std::size_t symbol) const {
    return inputs_.symbols[symbol].value ? symbol : first_given_[leaders_[symbol]];
  }

  bool is_broken(const Constraint& constraint) { return bind(constraint.expr, as_given_) == 0; }

  /// Such as "height=480" and "height=505", with every unrelated symbol as it is.
  std::vector<std::string> nearest_sizes(std::size_t symbol) const {
    std::vector<Condition> conditions;
    symbolic::Substitution moved = sizes_with(symbol);
    const std::unordered_set<const symbolic::Atom*> moving = atoms_tied_to(symbol);
    for (const Constraint& constraint : constraints_ | std::views::filter(is_requirement)) {
      if (!moving.contains(symbolic::as_atom(constraint.expr.value()))) continue;
      const Expr holds = bind(constraint.expr, moved);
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

  // The parts of the constraints that hold the symbol, or one tied to it.
  std::unordered_set<const symbolic::Atom*> atoms_tied_to(std::size_t symbol) const {
    std::unordered_set<const symbolic::Atom*> tied;
    const auto holds_one = [&](Expr e) {
      return std::ranges::any_of(symbolic::terms_of(e), [&](const symbolic::Term& term) {
        return std::ranges::any_of(term.monomial->atoms,
                                   [&](const symbolic::Atom* atom) { return tied.contains(atom); });
      });
    };
    for (const symbolic::Atom* atom : atoms_) {
      if (atom->op == symbolic::Opcode::kSymbol ? is_tied(atom->summary.first_symbol, symbol)
                                                : std::ranges::any_of(atom->args, holds_one))
        tied.insert(atom);
    }
    return tied;
  }

  // The given sizes, with `moving` and those tied to it as one symbol.
  symbolic::Substitution sizes_with(std::optional<std::size_t> moving) const {
    return symbolic::Substitution([this, moving](std::int32_t index) -> std::optional<Expr> {
      if (std::cmp_greater_equal(index, leaders_.size())) return std::nullopt;
      if (moving && is_tied(index, *moving)) {
        return symbolic::sum_of(atoms_[0]->expr)
            ->scope->symbol_at(static_cast<std::int32_t>(*moving))
            .expr;
      }
      const std::optional<std::size_t> source = source_of(static_cast<std::size_t>(index));
      return source ? inputs_.symbols[*source].value : std::nullopt;
    });
  }

  static Expr bind(Condition condition, symbolic::Substitution& sizes) {
    try {
      return sizes(condition.value());
    } catch (const Error&) {
      return 1;
    }
  }

  const Inputs& inputs_;
  std::span<const Constraint> constraints_;
  std::vector<std::size_t> leaders_;
  /// By leader.
  std::vector<std::optional<std::size_t>> first_given_;
  /// Those of the constraints, each after the ones inside it.
  std::vector<const symbolic::Atom*> atoms_;
  symbolic::Substitution as_given_ = sizes_with(std::nullopt);
};

}  // namespace

void explain_illegal_sizes(const Inputs& inputs, std::span<const Constraint> constraints,
                           std::vector<Diagnostic>& diagnostics) {
  SizeAdvisor advisor(inputs, constraints);
  const Constraint* first = nullptr;
  std::string culprits;
  std::set<std::size_t> blamed;
  std::set<std::string> offered;
  std::vector<std::string> advice;
  for (const Constraint& constraint : constraints) {
    if (constraint.kind == ConstraintKind::kRunTime || !advisor.is_broken(constraint)) continue;
    // The constraints after a broken assumption say nothing about these sizes.
    if (!is_requirement(constraint) || blamed.size() >= kMostBlamed) break;
    std::vector<std::string> given;
    std::vector<std::string> options;
    const std::vector<std::int32_t> symbols = symbolic::symbols_in(constraint.expr.value());
    // The latest are the likeliest culprits, as the constraints before this one held.
    for (const std::int32_t index :
         std::span(symbols).last(std::min(symbols.size(), kMostBlamed))) {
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
      culprits =
          fmt::format("{}{}", symbols.size() > kMostBlamed ? "..., " : "", fmt::join(given, ", "));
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
