#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/analysis.h"
#include "graph/graph.h"
#include "ops/value.h"
#include "shapewright/infer.h"
#include "symbolic/scope.h"

namespace shapewright {

/// The inputs of the main graph, after the model's declarations and the user's options.
struct Inputs {
  /// Over the symbols, whatever sizes they were given.
  std::vector<Value> values;
  /// They are the first of their scope, in this order.
  std::vector<SymbolInfo> symbols;
  /// The ranges that the user gave.
  Ranges stated_ranges;
  /// The formulas in dims' names that were not taken at their word, and the symbol for each.
  std::map<std::string, std::string> labels;
  std::vector<Diagnostic> diagnostics;

  bool has_sizes() const;
  /// `values`, with the sizes that were given in place of their symbols.
  std::vector<Value> bound_values() const;
  /// The same for the symbols, by index, for which `size_of` gives something.
  std::vector<Value> values_with(
      const std::function<std::optional<Expr>(std::int32_t)>& size_of) const;
};

/// Adds the input symbols to an empty scope. Throws UsageError.
Inputs declare_inputs(const Module& module, const InferOptions& options, symbolic::Scope& scope,
                      Labels labels = Labels::kConfirmed);

}  // namespace shapewright
