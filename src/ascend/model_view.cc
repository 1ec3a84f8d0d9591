#include "ascend/model_view.h"

#include <algorithm>

namespace shapewright::ascend {

ModelView::ModelView(const InferResult& inference) : inference_(inference) {
  for (const LegalSizes& legal : inference.legal_sizes) {
    if (legal.symbols.size() != 1 || !legal.range) continue;
    solved_[legal.symbols[0]] = *legal.range;
    if (legal.range->max == legal.range->min) sizes_[legal.symbols[0]] = legal.range->min;
  }
  for (const SymbolInfo& symbol : inference.symbols) {
    if (symbol.kind != SymbolKind::kInput) continue;
    if (symbol.range.max == symbol.range.min) sizes_[symbol.name] = symbol.range.min;
    if (symbol.value) sizes_[symbol.name] = *symbol.value;
  }
  has_varying_input_ = std::ranges::any_of(inference.inputs, [&](const TensorInfo& input) {
    return !input.shape ||
           !std::ranges::all_of(*input.shape, [&](Expr dim) { return fixed(dim).has_value(); });
  });
}

const Value& ModelView::value_at(const std::vector<ValueId>& ids, std::size_t index) const {
  static const Value absent;
  return index < ids.size() && ids[index] != kNoValue ? analysis().value(ids[index]) : absent;
}

const Value& ModelView::input(const Node& node, std::size_t index) const {
  return value_at(node.inputs, index);
}

const Value& ModelView::output(const Node& node, std::size_t index) const {
  return value_at(node.outputs, index);
}

std::optional<std::int64_t> ModelView::fixed(Expr dim) const {
  return dim.is_constant() || sizes_.empty() ? dim.constant() : evaluate(dim, sizes_);
}

std::optional<std::vector<std::int64_t>> ModelView::fixed_dims(const Value& value) const {
  if (!value.shape) return std::nullopt;
  std::vector<std::int64_t> dims;
  for (const Expr dim : *value.shape) {
    const std::optional<std::int64_t> size = fixed(dim);
    if (!size) return std::nullopt;
    dims.push_back(*size);
  }
  return dims;
}

Shape ModelView::resolved(Shape shape) const {
  for (Expr& dim : shape) {
    if (const std::optional<std::int64_t> size = fixed(dim)) dim = *size;
  }
  return shape;
}

Range ModelView::range_of(Expr dim) const {
  if (const std::optional<std::int64_t> size = fixed(dim)) return {*size, size};
  const auto [cached, is_new] = ranges_.try_emplace(to_string(dim));
  Range& range = cached->second;
  if (!is_new) return range;
  range = legal_.of(dim);
  // A symbol's solved sizes also heed its congruences.
  if (const auto solved = solved_.find(cached->first); solved != solved_.end()) {
    range.min = std::max(range.min, solved->second.min);
    if (const auto max = solved->second.max) range.max = std::min(range.max.value_or(*max), *max);
  }
  return range;
}

bool ModelView::varies(const Value& value) const {
  if (!value.shape) return has_varying_input_;
  return std::ranges::any_of(*value.shape, [&](Expr dim) {
    return !fixed(dim) && (has_varying_input_ || dim.is_known());
  });
}

}  // namespace shapewright::ascend
