#include "analysis/value_ranges.h"

#include <algorithm>
#include <cmath>

#include "analysis/control.h"
#include "ops/ranges.h"
#include "symbolic/algebra.h"
#include "symbolic/facts.h"
#include "symbolic/scope.h"

namespace shapewright {
namespace {

// Formulas whose least and greatest are those of an integer tensor; empty if there are none.
std::vector<Expr> integer_formulas(const Value& value) {
  if (value.cases || !is_integer(value.dtype)) return {};
  if (value.elements) return *value.elements;
  if (value.pattern) return {value.pattern->extremes.min, value.pattern->extremes.max};
  return {};
}

Bounds formula_bounds(Expr formula) {
  const symbolic::Interval range = symbolic::declared_range(formula);
  const Bounds bounds =
      integers_between(static_cast<double>(range.lo), static_cast<double>(range.hi));
  const bool is_natural = range.lo < 0 && symbolic::Facts().proves(ge(formula, 0));
  return {is_natural ? 0 : bounds.lo, bounds.hi};
}

// Whether it fits while its sizes multiply to at most 2^30, as an element count does and a hash
// does not. Under that limit a sum of products is largest where one size takes it all.
bool has_room(Expr formula, const Bounds& dtype) {
  constexpr std::int64_t kLargest = std::int64_t{1} << 30;
  constexpr std::size_t kMostSymbols = 16;
  const symbolic::Interval declared = symbolic::declared_range(formula);
  if (declared.has_lo() && declared.has_hi()) return false;
  const std::vector<std::int32_t> symbols = symbolic::symbols_in(formula);
  if (symbols.size() > kMostSymbols || symbolic::origin_of(formula) != symbolic::Origin::kInput)
    return false;
  return std::ranges::all_of(symbols, [&](std::int32_t large) {
    const std::optional<std::int64_t> value =
        symbolic::substitute(formula, [&](std::int32_t symbol) -> std::optional<Expr> {
          return Expr(symbol == large ? kLargest : 1);
        }).constant();
    return value && dtype.may_be(static_cast<double>(*value));
  });
}

// Formulas never wrap around, so these bounds are empty if the run's values may have done so.
std::optional<Bounds> inferred_bounds(const Value& value, std::span<const Expr> formulas,
                                      bool may_wrap) {
  const Bounds all = bounds_of_dtype(value.dtype);
  std::optional<Bounds> result;
  try {
    for (const Expr formula : formulas) {
      const Bounds own = formula_bounds(formula);
      const bool fits = all.may_be(own.lo) && all.may_be(own.hi);
      if (may_wrap && !fits && (value.from_data || !has_room(formula, all))) return std::nullopt;
      // A pattern's greatest is below its least where the tensor is empty.
      result = !result ? own : value.elements ? join(*result, own) : Bounds{result->lo, own.hi};
    }
  } catch (const SizeOverflowError&) {
    return std::nullopt;
  }
  return result;
}

// Only the elements of an empty tensor can lie in two ranges that do not meet.
Bounds narrowed(const Bounds& a, const Bounds& b) {
  const Bounds both{std::max(a.lo, b.lo), std::min(a.hi, b.hi), a.may_be_nan && b.may_be_nan};
  return both.lo <= both.hi ? both : a;
}

}  // namespace

// A stack of its own, as a model may be a chain of a million nodes.
Bounds ValueRanges::of(ValueId id) {
  if (id == kNoValue || id >= std::ssize(analysis_->values)) return Bounds::anything();
  for (std::vector<ValueId> open{id}; !open.empty();) {
    const ValueId next = open.back();
    if (entry(next).bounds) {
      open.pop_back();
      continue;
    }
    for (const ValueId source : sources(next)) {
      if (source != kNoValue && !entry(source).bounds) open.push_back(source);
    }
    if (open.back() == next) settle(next);
  }
  return *entry(id).bounds;
}

symbolic::Interval ValueRanges::interval(ValueId id) {
  const Bounds bounds = of(id);
  const auto whole = [](double end) {
    if (std::abs(end) < 0x1p63) return static_cast<std::int64_t>(end);
    return end < 0 ? kInt64Min : kInt64Max;
  };
  if (bounds.may_be_nan) return {};
  return {whole(std::floor(bounds.lo)), whole(std::ceil(bounds.hi))};
}

Bounds ValueRanges::after(const Node& node, std::size_t output, std::span<const Bounds> inputs) {
  const auto dtype = [&](ValueId id) {
    return id != kNoValue ? analysis_->value(id).dtype : DType::kUnknown;
  };
  const auto shape = [&](ValueId id) {
    const std::optional<Shape>& dims = steady(id).shape;
    return dims ? &*dims : nullptr;
  };
  const ValueId to = node.outputs[output];
  const ValueId from = node.inputs.empty() ? kNoValue : node.inputs[0];
  return nature_of(node).range(
      {node, output, inputs, dtype(to), dtype(from), shape(to), shape(from)});
}

ValueRanges::Entry& ValueRanges::entry(ValueId id) {
  if (entries_.empty()) {
    entries_.resize(analysis_->values.size());
    varies_ = varies_by_turn(*analysis_);
    for_each_node(analysis_->module->graph, [&](const Node& node) {
      if (analysis_->visit(node) == Visit::kSkipped) return;
      for (const ValueId output : node.outputs) {
        if (output != kNoValue) entries_[static_cast<std::size_t>(output)].producer = &node;
      }
    });
  }
  return entries_[static_cast<std::size_t>(id)];
}

// What inference says of a value, if that holds in every turn of a loop.
const Value& ValueRanges::steady(ValueId id) {
  static const Value unknown;
  if (id == kNoValue) return unknown;
  entry(id);
  return varies_[static_cast<std::size_t>(id)] ? unknown : analysis_->value(id);
}

// The inputs that bear on a value's range, or on whether its formulas hold.
std::span<const ValueId> ValueRanges::sources(ValueId id) {
  const Node* node = entry(id).producer;
  const Value& value = steady(id);
  if (node == nullptr || value.constant != nullptr) return {};
  const Nature nature = nature_of(*node);
  if (nature.has(trait::kReadsShape) ||
      (nature.range == range_unknown && !value.elements && !value.pattern)) {
    return {};
  }
  return node->inputs;
}

void ValueRanges::settle(ValueId id) {
  Entry& own = entry(id);
  const Value& value = steady(id);
  const Bounds all = bounds_of_dtype(analysis_->value(id).dtype);
  own.bounds = all;
  if (value.constant != nullptr) {
    if (++constants_read_ % 100 == 0) analysis_->module->release_pages();
    own.bounds = narrowed(all, bounds_of_elements(*value.constant));
    return;
  }
  if (own.producer == nullptr) return;
  const Node& node = *own.producer;
  std::vector<Bounds> inputs;
  bool follows_wrapped = false;
  for (const ValueId source : sources(id)) {
    inputs.push_back(source != kNoValue ? *entry(source).bounds : Bounds::anything());
    follows_wrapped = follows_wrapped || (source != kNoValue && entry(source).has_wrapped);
  }
  if (analysis_->visit(node) != Visit::kCalled) {
    const auto output = std::ranges::find(node.outputs, id) - node.outputs.begin();
    own.bounds = narrowed(all, after(node, static_cast<std::size_t>(output), inputs));
  }
  const std::vector<Expr> formulas = integer_formulas(value);
  const std::optional<Bounds> inferred =
      follows_wrapped ? std::nullopt : inferred_bounds(value, formulas, own.bounds == all);
  if (inferred) own.bounds = narrowed(*own.bounds, *inferred);
  own.has_wrapped =
      formulas.empty() ? follows_wrapped && (value.elements || value.pattern) : !inferred;
}

}  // namespace shapewright
