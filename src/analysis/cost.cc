#include "analysis/cost.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "analysis/analysis.h"
#include "analysis/control.h"
#include "analysis/inline.h"
#include "graph/source_op.h"
#include "ops/cost.h"
#include "symbolic/compile.h"
#include "symbolic/scope.h"

namespace shapewright {
namespace {

void append(Products& to, Products from, Expr factor) {
  for (Shape& product : from) {
    product.push_back(factor);
    to.push_back(std::move(product));
  }
}

Expr multiplied_out(const Products& products) {
  Expr total = 0;
  for (const Shape& product : products) total = total + element_count(product);
  return total;
}

/// Gathers the operations of a graph as products of formulas in the input symbols.
class Counter {
 public:
  Counter(const Analysis& analysis, std::vector<UncountedNode>& uncounted)
      : analysis_(analysis), uncounted_(uncounted) {}

  Products of(const Graph& graph) {
    Products total;
    for (const Node& node : graph.nodes) {
      if (analysis_.visit(node) == Visit::kSkipped || is_known_beforehand(node)) continue;
      try {
        std::ranges::move(of(node), std::back_inserter(total));
      } catch (const SizeOverflowError&) {
        leave_out(node, "its count overflows 64 bits");
      }
    }
    return total;
  }

 private:
  // What follows from constants and sizes alone is computed once, when a gear is compiled.
  bool is_known_beforehand(const Node& node) const {
    return std::ranges::none_of(node.outputs, [&](ValueId id) {
      if (id == kNoValue) return false;
      const Value& value = analysis_.value(id);
      return value.from_data || value.kind != ValueKind::kTensor || !value.shape;
    });
  }

  Products of(const Node& node) {
    const Visit visit = analysis_.visit(node);
    if (visit == Visit::kNoRule) return leave_out(node, "there is no rule for its operator");
    if (visit == Visit::kCalled) return leave_out(node, "its function is too large to follow");
    if (node.op == "If") return of_branches(node);
    if (std::ranges::any_of(node.attributes, [](const Attribute& a) { return a.graph != nullptr; }))
      return of_loop(node);
    CostContext op(analysis_.values, node);
    Products products = nature_of(node).cost(op);
    if (op.is_spoiled()) return leave_out(node, "a shape is unknown");
    for (Shape& product : products) {
      for (Expr& dim : product) {
        const std::optional<Expr> bound = upper_bound(dim);
        if (!bound) {
          return leave_out(
              node, dim.is_known() ? "a data-dependent dim has no bound" : "a dim is unknown");
        }
        dim = *bound;
      }
    }
    return products;
  }

  Products of_subgraph(const Node& node, std::string_view name) {
    const Attribute* attribute = node.attribute(name);
    return attribute != nullptr && attribute->graph ? of(*attribute->graph) : Products();
  }

  Products of_branches(const Node& node) {
    Products if_true = of_subgraph(node, "then_branch");
    Products if_false = of_subgraph(node, "else_branch");
    const std::optional<Condition> condition = branch_condition(analysis_, node);
    if (!condition) return {{max(multiplied_out(if_true), multiplied_out(if_false))}};
    Products both;
    append(both, std::move(if_true), condition->value());
    append(both, std::move(if_false), (!*condition).value());
    return both;
  }

  Products of_loop(const Node& node) {
    if (node.attribute("body") == nullptr) return leave_out(node, "its subgraphs are not followed");
    const std::optional<Expr> trips = most_trips(analysis_, node);
    if (!trips) leave_out(node, "its trips have no bound, so one is counted");
    Products all;
    append(all, of_subgraph(node, "body"), trips.value_or(1));
    return all;
  }

  Products leave_out(const Node& node, const char* reason) {
    uncounted_.push_back({std::string(node.name), std::string(source_op(node)), reason});
    return {};
  }

  const Analysis& analysis_;
  std::vector<UncountedNode>& uncounted_;
};

bool in_order(Expr a, Expr b) { return symbolic::comes_before(a, b); }

// Those of the highest degree come first.
struct FactorsOrder {
  bool operator()(const Shape& a, const Shape& b) const {
    if (a.size() != b.size()) return a.size() > b.size();
    return std::ranges::lexicographical_compare(a, b, in_order);
  }
};

// The coefficient of each distinct product.
std::map<Shape, double, FactorsOrder> gather(const Products& products) {
  std::map<Shape, double, FactorsOrder> terms;
  for (const Shape& product : products) {
    double coefficient = 1;
    Shape factors;
    for (const Expr factor : product) {
      const std::span<const symbolic::Term> parts = symbolic::terms_of(factor);
      if (factor.is_constant()) {
        coefficient *= static_cast<double>(*factor.constant());
      } else if (parts.size() == 1 && symbolic::offset_of(factor) == 0) {
        coefficient *= static_cast<double>(parts[0].coefficient);
        for (const symbolic::Atom* atom : parts[0].monomial->atoms) factors.push_back(atom->expr);
      } else {
        factors.push_back(factor);
      }
    }
    std::ranges::sort(factors, in_order);
    if (coefficient != 0) terms[factors] += coefficient;
  }
  return terms;
}

std::string term_text(double coefficient, const Shape& factors) {
  std::vector<std::string> parts;
  if (coefficient != 1 || factors.empty()) parts.push_back(fmt::format("{:.0f}", coefficient));
  for (const Expr factor : factors) {
    const bool is_symbol = symbolic::as_atom(factor, symbolic::Opcode::kSymbol) != nullptr;
    parts.push_back(is_symbol ? to_string(factor) : "(" + to_string(factor) + ")");
  }
  return fmt::format("{}", fmt::join(parts, "*"));
}

}  // namespace

OperationCount::OperationCount(const InferResult& result) {
  if (!result.analysis) throw UsageError("the result is empty");
  if (has_errors(result.diagnostics))
    throw UsageError("a model with errors has no operation count");
  for (const SymbolInfo& symbol : result.symbols) {
    if (symbol.kind == SymbolKind::kInput && !symbol.value) symbols_.push_back(symbol.name);
  }
  const std::shared_ptr<const Analysis> analysis = inline_functions(result.analysis);

  std::vector<Expr> formulas;
  for (const auto& [factors, coefficient] :
       gather(Counter(*analysis, uncounted_).of(analysis->module->graph))) {
    const auto first = static_cast<std::uint32_t>(formulas.size());
    formulas.insert(formulas.end(), factors.begin(), factors.end());
    terms_.push_back({coefficient, first, static_cast<std::uint32_t>(formulas.size())});
    formula_ += (formula_.empty() ? "" : " + ") + term_text(coefficient, factors);
  }
  if (formula_.empty()) formula_ = "0";

  symbolic::Compiled compiled = symbolic::compile(formulas, [&](std::int32_t index) {
    return std::ranges::find(symbols_, analysis->scope->symbol_at(index).name) - symbols_.begin();
  });
  code_ = std::move(compiled.code);
  factors_ = std::move(compiled.results);
  registers_.resize(code_.size());
}

std::optional<double> OperationCount::at(std::span<const std::int64_t> sizes) {
  program::run(code_, sizes, registers_);
  double total = 0;
  for (const Term& term : terms_) {
    double product = term.coefficient;
    bool is_defined = true;
    for (std::uint32_t i = term.first; i < term.last; ++i) {
      const std::int64_t factor = registers_[factors_[i]];
      is_defined = is_defined && factor != program::kUndefined;
      product *= static_cast<double>(factor);
    }
    // A dim in a branch that is not taken need have no value.
    if (!is_defined && product != 0) return std::nullopt;
    total += product;
  }
  return total;
}

}  // namespace shapewright
