#include "analysis/compile.h"

#include <unordered_map>
#include <utility>

#include "analysis/analysis.h"
#include "program/listing.h"
#include "symbolic/compile.h"
#include "symbolic/scope.h"

namespace shapewright {
namespace {

using program::Listing;

struct ShapeHash {
  std::size_t operator()(const Shape& shape) const {
    std::size_t hash = shape.size();
    for (const Expr dim : shape) hash = hash * 31 + symbolic::ExprHash()(dim);
    return hash;
  }
};

}  // namespace

std::shared_ptr<const Listing> listing_of(const InferResult& result,
                                          std::span<const TensorInfo> tensors) {
  if (!result.analysis) throw UsageError("the result is empty");
  if (has_errors(result.diagnostics))
    throw UsageError("a model with errors has no shapes to compile");
  auto listing = std::make_shared<Listing>();
  const symbolic::Scope& scope = *result.analysis->scope;
  std::unordered_map<std::string_view, std::int64_t> slots;
  for (const SymbolInfo& symbol : result.symbols) {
    if (symbol.value || symbol.kind == SymbolKind::kDefined) continue;
    slots.emplace(symbol.name, std::ssize(listing->symbols));
    listing->symbols.push_back(symbol.name);
    if (symbol.kind == SymbolKind::kInput) ++listing->input_symbol_count;
  }

  std::vector<Expr> formulas;
  std::unordered_map<Shape, std::uint32_t, ShapeHash> firsts;
  for (const TensorInfo& tensor : tensors) {
    Listing::Tensor& entry = listing->tensors.emplace_back(Listing::Tensor{tensor.name});
    if (!tensor.shape) continue;
    const auto [first, is_new] =
        firsts.try_emplace(*tensor.shape, static_cast<std::uint32_t>(formulas.size()));
    if (is_new) formulas.insert(formulas.end(), tensor.shape->begin(), tensor.shape->end());
    entry.first = first->second;
    entry.rank = static_cast<std::int32_t>(tensor.shape->size());
  }
  listing->dims.resize(formulas.size());

  const auto add_check = [&](Condition condition, std::string node, bool is_assumption) {
    formulas.push_back(condition.value());
    listing->checks.emplace_back().violation = {std::move(node), to_string(condition),
                                                is_assumption};
  };
  for (const symbolic::Symbol& symbol : scope.symbols()) {
    if (symbol.origin != symbolic::Origin::kInput || !slots.contains(symbol.name)) continue;
    // The formulas were simplified for these ranges, so they too are assumptions.
    add_check(ge(symbol.expr, symbol.range.lo), "", symbol.range.lo > 0);
    if (symbol.range.has_hi()) add_check(le(symbol.expr, symbol.range.hi), "", true);
  }
  for (const Constraint& constraint : result.constraints) {
    add_check(constraint.expr, constraint.node, constraint.kind == ConstraintKind::kAssumption);
  }

  symbolic::Compiled compiled = symbolic::compile(formulas, [&](std::int32_t index) {
    const auto slot = slots.find(scope.symbol_at(index).name);
    return slot == slots.end() ? std::ssize(slots) : slot->second;
  });
  for (std::size_t i = 0; i < formulas.size(); ++i) {
    const std::size_t dims = listing->dims.size();
    Listing::Slot& slot = i < dims ? listing->dims[i] : listing->checks[i - dims].slot;
    slot = {compiled.results[i], symbolic::origin_of(formulas[i]) == symbolic::Origin::kInput};
  }
  listing->code = std::move(compiled.code);
  return listing;
}

ShapeProgram compile(const InferResult& result) {
  return ProgramAccess::make(listing_of(result, result.tensors));
}

}  // namespace shapewright
