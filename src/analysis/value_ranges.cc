#include "analysis/value_ranges.h"

#include <algorithm>
#include <array>
#include <span>

#include "symbolic/facts.h"
#include "tensor/dtype.h"

namespace shapewright {
namespace {

bool is_listed(std::string_view op, std::span<const std::string_view> ops) {
  return std::ranges::find(ops, op) != ops.end();
}

constexpr auto kNeverNegative = std::to_array<std::string_view>(
    {"Shape", "Size", "ArgMax", "ArgMin", "NonZero", "Abs", "Relu"});
// Their output's sign follows that of their first input.
constexpr auto kKeepSign = std::to_array<std::string_view>(
    {"Cast", "Expand", "Flatten", "Gather", "GatherElements", "Identity", "Reshape", "Slice",
     "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze"});
constexpr auto kKeepCommonSign =
    std::to_array<std::string_view>({"Add", "Concat", "Div", "Max", "Min", "Mod", "Mul", "Range"});

}  // namespace

ValueRanges::ValueRanges(const InferResult& inference) : inference_(inference) {}

void ValueRanges::follow_signs(const Node& node) {
  bool result = is_listed(node.op, kNeverNegative);
  if (is_listed(node.op, kKeepSign) && !node.inputs.empty()) {
    result =
        node.inputs[0] != kNoValue && never_negative_[static_cast<std::size_t>(node.inputs[0])];
  } else if (is_listed(node.op, kKeepCommonSign)) {
    result = std::ranges::all_of(node.inputs, [&](ValueId id) {
      return id != kNoValue &&
             (never_negative_[static_cast<std::size_t>(id)] || is_natural_constant(id));
    });
  }
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i] == kNoValue) continue;
    never_negative_[static_cast<std::size_t>(node.outputs[i])] =
        result || (node.op == "TopK" && i == 1);
  }
}

bool ValueRanges::is_natural_constant(ValueId id) const {
  const Constant* constant = inference_.analysis->value(id).constant;
  if (constant == nullptr || !constant->data || !is_integer(constant->dtype) ||
      constant->count > kMaxFollowedElements) {
    return false;
  }
  for (std::int64_t i = 0; i < constant->count; ++i) {
    if (constant->integer_at(i) < 0) return false;
  }
  return true;
}

bool ValueRanges::is_never_negative(ValueId id) {
  if (id == kNoValue) return true;
  const Analysis& analysis = *inference_.analysis;
  if (never_negative_.empty()) {
    never_negative_.resize(analysis.values.size());
    for_each_node(analysis.module->graph, [&](const Node& node) { follow_signs(node); });
  }
  const Value& value = analysis.value(id);
  if (is_unsigned(value.dtype) || never_negative_[static_cast<std::size_t>(id)] ||
      is_natural_constant(id))
    return true;
  if (!is_integer(value.dtype)) return false;
  Dims sizes;
  for (const SymbolInfo& symbol : inference_.symbols) {
    if (symbol.value) sizes[symbol.name] = *symbol.value;
  }
  const auto proven = [&](Expr e) {
    if (const auto number = evaluate(e, sizes)) return *number >= 0;
    try {
      return symbolic::Facts().proves(ge(e, 0));
    } catch (const SizeOverflowError&) {
      return false;
    }
  };
  return (value.elements && std::ranges::all_of(*value.elements, proven)) ||
         (value.pattern && proven(value.pattern->extremes.min));
}

}  // namespace shapewright
