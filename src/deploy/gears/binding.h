#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "shapewright/infer.h"
#include "shapewright/traffic.h"

namespace shapewright::gears {

/// A relation that gives a symbol: `total == past + seq`, or `total >= past + seq` at its least.
struct Tie {
  std::size_t symbol = 0;
  Expr value;
};

/// How the columns of some traffic set a model's input symbols. A symbol's index is that in
/// InferResult::symbols, which is also its index in formulas.
struct Binding {
  struct Column {
    /// One of the two is set: the symbol that it gives, or the one size that the model takes.
    std::optional<std::size_t> symbol;
    std::optional<std::int64_t> fixed;
  };
  std::vector<Column> columns;
  /// Each input symbol, as a formula in the symbols of the columns.
  std::vector<Expr> values;
  /// Relations among the columns themselves, in which a symbol grows with the others.
  std::vector<Tie> ties;
  /// Notes on what was assumed.
  std::vector<Diagnostic> diagnostics;

  /// `expr` in the symbols of the columns alone.
  Expr bound(Expr expr) const;
};

/// Matches columns to symbols: by name, as the dims of an input's shape, or else by what the names
/// and axes say. A symbol left over follows from a tie, or gets its least legal size. Throws
/// UsageError.
Binding bind(const InferResult& inference, std::span<const TrafficColumn> columns);

/// For a column that is one dim of a whole shape and was given no name: which dim.
std::optional<std::size_t> dim_of_shape(const TrafficColumn& column);

}  // namespace shapewright::gears
