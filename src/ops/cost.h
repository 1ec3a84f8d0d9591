#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "ops/nature.h"
#include "ops/value.h"

// The cost rules that several families share. A multiply-add is two operations.

namespace shapewright {

/// A node's shapes and attributes, as its cost rule sees them. A missing shape or dim reads as 1,
/// and spoils the count.
class CostContext {
 public:
  /// `values` is by ValueId.
  CostContext(std::span<const Value> values, const Node& node) : values_(values), node_(node) {}

  const Node& node() const { return node_; }
  bool is_spoiled() const { return is_spoiled_; }
  bool has(std::size_t i) const { return i < node_.inputs.size() && node_.inputs[i] != kNoValue; }
  const Shape& input(std::size_t i) { return shape(has(i) ? node_.inputs[i] : kNoValue); }

  /// The first output that is wanted.
  const Shape& output() {
    const auto id = std::ranges::find_if(node_.outputs, [](ValueId v) { return v != kNoValue; });
    return shape(id != node_.outputs.end() ? *id : kNoValue);
  }

  /// A negative axis counts from the end.
  Expr dim(std::size_t i, std::int64_t axis) {
    const Shape& dims = input(i);
    if (axis < 0) axis += std::ssize(dims);
    if (axis >= 0 && axis < std::ssize(dims)) return dims[static_cast<std::size_t>(axis)];
    is_spoiled_ = true;
    return 1;
  }

  /// The input's dims without some at each end.
  Shape inner(std::size_t i, std::ptrdiff_t front, std::ptrdiff_t back) {
    const Shape& dims = input(i);
    return front + back < std::ssize(dims) ? Shape(dims.begin() + front, dims.end() - back)
                                           : Shape();
  }

  std::int64_t attribute(std::string_view name, std::int64_t fallback = 0) const {
    const Attribute* found = node_.attribute(name);
    return found != nullptr ? found->integer : fallback;
  }

 private:
  const Shape& shape(ValueId id) {
    const auto index = static_cast<std::size_t>(id);
    if (id != kNoValue && values_[index].shape) return *values_[index].shape;
    is_spoiled_ = true;
    return none_;
  }

  std::span<const Value> values_;
  const Node& node_;
  Shape none_;
  bool is_spoiled_ = false;
};

inline Shape times(Expr coefficient, const Shape& a, const Shape& b) {
  Shape product{coefficient};
  product.insert(product.end(), a.begin(), a.end());
  product.insert(product.end(), b.begin(), b.end());
  return product;
}

inline Products cost_nothing(CostContext&) { return {}; }
inline Products cost_per_output(CostContext& op) { return {op.output()}; }
inline Products cost_per_input(CostContext& op) { return {op.input(0)}; }

template <std::size_t Filter>
Products cost_conv(CostContext& op) {
  return {times(2, op.output(), op.inner(Filter, 1, 0))};
}

inline Products cost_pool(CostContext& op) {
  const Attribute* window = op.node().attribute("kernel_shape");
  if (window == nullptr) return cost_per_input(op);
  return {times(1, op.output(), Shape(window->ints.begin(), window->ints.end()))};
}

inline Products cost_matmul(CostContext& op) {
  std::int64_t summed_axis = -1;
  if (op.attribute("transA") != 0 && op.input(0).size() > 1)
    summed_axis = op.attribute("transBatchA") != 0 ? 0 : -2;
  return {times(2, op.output(), {op.dim(0, summed_axis)})};
}

// Every step of every sequence meets all of W and R.
inline Products cost_recurrent(CostContext& op) {
  const Shape steps = op.inner(0, 0, 1);
  return {times(2, steps, op.input(1)), times(2, steps, op.input(2))};
}

// Two products, queries by keys and scores by values. A causal mask is taken to save nothing.
inline Shape attending(CostContext& op, Expr keys) { return times(4, op.output(), {keys}); }

inline Expr cached_keys(CostContext& op, std::size_t past) {
  return op.has(past) ? op.dim(past, -2) : 0;
}

}  // namespace shapewright
