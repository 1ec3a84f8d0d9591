#include "analysis/padded_sizes.h"

#include <algorithm>
#include <map>
#include <span>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "analysis/dim_name.h"
#include "analysis/flags.h"
#include "analysis/pass.h"
#include "base/text.h"
#include "symbolic/algebra.h"

namespace shapewright {
namespace {

using Symbols = std::vector<std::int32_t>;

// Trying each pair of symbols costs a proof.
constexpr std::size_t kMostPaired = 16;

class Builder {
 public:
  Builder(const std::shared_ptr<const Module>& module, const PaddingOptions& options)
      : module_(module),
        options_(options),
        registry_(options.infer.registry ? *options.infer.registry : Registry()),
        inputs_(declare_inputs(*module, options.infer, *scope_)) {}

  PaddedSizes build() {
    if (options_.pad.empty())
      throw UsageError("--pad needs a symbol" + suggest("", names(), "symbols"));
    for (const std::string& name : options_.pad) add(find(name));
    Branch found = run_pass(module_, scope_, inputs_.values, registry_, nullptr).findings;
    if (inputs_.symbols.size() > kMostPaired) tie_all_at_once(found);
    tie(std::move(found.facts), found.constraints);

    PaddedSizes sizes{.scope = scope_, .inputs = values()};
    for (const auto& [alias, index] : aliases_)
      sizes.aliases.emplace_back(info(alias).name, info(index).name);
    std::map<std::int32_t, Expr> twins;
    for (const std::int32_t index : padded_) {
      sizes.names.push_back(info(index).name);
      twins[index] = scope_->symbol(info(index).name + "_padded", scope_->symbol_at(index).range);
    }
    sizes.runs = std::make_unique<padding::Runs>(twins, symbolic::Facts());
    for (const Constraint& constraint :
         run_pass(module_, scope_, sizes.inputs, registry_, nullptr).findings.constraints) {
      if (!sizes.runs->is_followed(constraint.expr.value())) continue;
      learn(*sizes.runs, constraint.expr);
      learn(*sizes.runs, symbolic::as_condition(sizes.runs->padded(constraint.expr.value())));
    }
    relate(*sizes.runs, twins);
    sizes.assumed_ties = assumptions_;
    return sizes;
  }

 private:
  const SymbolInfo& info(std::int32_t index) const {
    return inputs_.symbols[static_cast<std::size_t>(index)];
  }
  Expr symbol(std::int32_t index) const { return scope_->symbol_at(index).expr; }
  bool is_padded(std::int32_t index) const { return std::ranges::count(padded_, index) > 0; }
  void add(std::int32_t index) {
    if (!is_padded(index)) padded_.push_back(index);
  }

  std::vector<std::string> names() const {
    std::vector<std::string> all;
    for (const SymbolInfo& each : inputs_.symbols) all.push_back(each.name);
    return all;
  }

  std::int32_t find(const std::string& name) const {
    const std::vector<SymbolInfo>& all = inputs_.symbols;
    auto found = std::ranges::find(all, name, &SymbolInfo::name);
    if (found == all.end()) found = std::ranges::find(all, to_identifier(name), &SymbolInfo::name);
    if (found == all.end()) {
      throw UsageError(fmt::format("--pad: the model has no symbol {}{}", quote(name),
                                   suggest(name, names(), "symbols")));
    }
    return static_cast<std::int32_t>(found - all.begin());
  }

  // Whether `other` must grow with `padded`, as `total` does if it is `past + seq`.
  bool follows(symbolic::Facts& facts, std::int32_t other, std::int32_t padded) {
    const auto rises_with = [&](std::int32_t solved, std::int32_t term) {
      const Expr formula = facts.simplify(symbol(solved));
      const Expr step = symbolic::substitute(formula, symbol(term), symbol(term) + 1) - formula;
      return step != 0 && symbolic::Facts().proves(ge(step, 0));
    };
    if (rises_with(other, padded)) return true;
    // A mask of which the model reads the first `past + seq` positions.
    const Condition is_longer = ge(symbol(other), symbol(padded));
    if (!info(other).value && !symbolic::Facts().proves(is_longer) && facts.proves(is_longer) &&
        symbolic::symbols_in(facts.simplify(symbol(padded))) == Symbols{padded} &&
        facts.range_of(symbol(other)).lo < facts.range_of(symbol(padded)).hi) {
      return true;
    }
    // A padded sum leaves open which term grows, unless it has only one that rises.
    const Symbols terms = symbolic::symbols_in(facts.simplify(symbol(padded)));
    return rises_with(padded, other) && std::ranges::none_of(terms, [&](std::int32_t term) {
             return term != other && rises_with(padded, term);
           });
  }

  // Ties the symbols that are equal when all those that may be longer than 1 are.
  void tie_all_at_once(Branch& found) {
    const auto count = static_cast<std::int32_t>(inputs_.symbols.size());
    const auto is_long = [&](std::int32_t index) {
      return info(index).value != 1 &&
             found.facts.range_of(found.facts.simplify(symbol(index))).hi >= 2;
    };
    symbolic::Facts when_long;
    for (std::int32_t index = 0; index < count; ++index) {
      if (is_long(index)) when_long.learn(ge(symbol(index), 2));
    }
    for (const Constraint& constraint : found.constraints) {
      const Condition condition = when_long.simplify(constraint.expr);
      if (condition.is_false()) return;
      when_long.learn(condition);
    }
    std::unordered_map<Expr, std::int32_t, symbolic::ExprHash> leaders;
    for (const std::int32_t index : padded_) {
      if (is_long(index)) leaders.emplace(when_long.simplify(symbol(index)), index);
    }
    for (std::int32_t other = 0; other < count; ++other) {
      const auto leader = leaders.find(when_long.simplify(symbol(other)));
      if (leader != leaders.end() && leader->second != other && is_long(other))
        alias(found.facts, other, leader->second);
    }
  }

  void alias(symbolic::Facts& facts, std::int32_t other, std::int32_t padded) {
    if (!facts.proves(eq(symbol(padded), symbol(other))))
      assumptions_.push_back(program::tie_text(info(other).name, info(padded).name));
    aliases_[other] = padded;
    add(other);
  }

  // Pads what the model makes equal to a padded symbol, or equal unless one of them is 1.
  void tie(symbolic::Facts facts, std::span<const Constraint> constraints) {
    std::vector<Expr> conditions;
    for (const Constraint& constraint : constraints) conditions.push_back(constraint.expr.value());
    Symbols constrained;
    for (const symbolic::Atom* atom : symbolic::atoms_in(conditions)) {
      if (atom->op == symbolic::Opcode::kSymbol && atom->summary.origin == symbolic::Origin::kInput)
        constrained.push_back(atom->summary.first_symbol);
    }
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
    for (std::size_t i = 0; i < padded_.size(); ++i) {
      const std::int32_t padded = padded_[i];
      if (aliases_.contains(padded) || !std::ranges::binary_search(constrained, padded)) continue;
      for (const std::int32_t other : constrained) {
        if (other == padded || aliases_.contains(other)) continue;
        const Condition are_long = ge(symbol(padded), 2) && ge(symbol(other), 2);
        const Condition are_equal = eq(symbol(padded), symbol(other));
        const bool is_one = info(other).value == 1 && info(padded).value != 1;
        if (!is_one && !facts.decide(are_long).is_false() &&
            facts.given(are_long).proves(are_equal)) {
          alias(facts, other, padded);
        } else if (follows(facts, other, padded)) {
          add(other);
        }
      }
    }
  }

  std::int32_t alias_of(std::int32_t index) const {
    const auto alias = aliases_.find(index);
    return alias == aliases_.end() ? index : alias->second;
  }

  std::vector<Value> values() const {
    return inputs_.values_with([&](std::int32_t index) -> std::optional<Expr> {
      if (is_padded(index)) return symbol(alias_of(index));
      return info(index).value;
    });
  }

  // Sizes that break an assumption of inference are left open, which is still right.
  static void learn(padding::Runs& runs, Condition condition) {
    condition = runs.facts().decide(condition);
    if (!condition.value().is_constant()) runs.facts().learn(condition);
  }

  void relate(padding::Runs& runs, const std::map<std::int32_t, Expr>& twins) const {
    for (const auto& [index, twin] : twins) learn(runs, ge(twin, symbol(index)));
    for (const std::int32_t index : padded_) {
      if (!runs.proves(eq(twins.at(index), symbol(index)))) continue;
      throw UsageError(
          fmt::format("--pad: {} cannot grow by itself in this model; pad what it is tied to as "
                      "well, as the legal sizes of `shapewright infer` show",
                      info(index).name));
    }
    for (const std::int32_t index : padded_) {
      if (info(index).value) learn(runs, eq(symbol(alias_of(index)), *info(index).value));
    }
    for (const auto& [name, size] : options_.to) {
      const std::int32_t index = find(name);
      if (size < info(index).value.value_or(0) || !is_padded(index)) {
        throw UsageError(
            fmt::format("--pad: {} cannot be padded to {}, which is below its size", name, size));
      }
      learn(runs, eq(twins.at(alias_of(index)), size));
    }
  }

  const std::shared_ptr<const Module>& module_;
  const PaddingOptions& options_;
  Registry registry_;
  std::shared_ptr<symbolic::Scope> scope_ = std::make_shared<symbolic::Scope>();
  Inputs inputs_;
  Symbols padded_;
  /// Symbols that are taken to equal a padded one.
  std::map<std::int32_t, std::int32_t> aliases_;
  std::vector<std::string> assumptions_;
};

}  // namespace

PaddedSizes padded_sizes(const std::shared_ptr<const Module>& module,
                         const PaddingOptions& options) {
  return Builder(module, options).build();
}

}  // namespace shapewright
