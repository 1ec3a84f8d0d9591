#include "ops/ranges.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "symbolic/scope.h"
#include "tensor/dtype.h"
#include "tensor/rounding.h"

namespace shapewright {
namespace {

// No address space holds a tensor with more elements.
constexpr double kMostElements = 0x1p56;

double largest_size(Expr dim) {
  return std::min(static_cast<double>(symbolic::declared_range(dim).hi), kMostElements);
}

double largest_count(const Shape& dims) {
  double count = 1;
  for (const Expr dim : dims) count = std::min(count * largest_size(dim), kMostElements);
  return count;
}

// A reduction's sum, whose terms lie along the dims that the output lacks. There may be none.
Bounds reduced_sum(const RangeContext& op, const Bounds& term) {
  double count = kMostElements;
  if (op.input_shape != nullptr && op.output_shape != nullptr) {
    Shape reduced = *op.input_shape;
    for (const Expr dim : *op.output_shape) {
      if (const auto same = std::ranges::find(reduced, dim); same != reduced.end())
        reduced.erase(same);
    }
    count = largest_count(reduced);
  }
  Bounds sum = op.stored(join(term, Bounds::of(0)) * Bounds::of(std::max(count, 1.0)));
  sum.may_be_nan = sum.may_be_nan || (sum.lo == -kInfinity && sum.hi == kInfinity);
  return sum;
}

// Unlike x * x, this knows that both factors have one sign.
Bounds squared(const Bounds& x) {
  return rising(abs(x), [](double each) { return each * each; });
}

// A divisor of 0 gives no result at all.
Bounds integer_quotient(const RangeContext& op, const Bounds& a, const Bounds& b) {
  if (b.lo < 0) return op.stored(join(a, -a));
  if (abs(a).hi >= kLargestExactInteger) return join(a, Bounds::of(0));
  return op.stored(a / max(b, Bounds::of(1)));
}

}  // namespace

Bounds RangeContext::stored(const Bounds& exact) const {
  const Bounds all = bounds_of_dtype(dtype);
  if (exact.is_loose() || !is_readable(dtype)) return all;
  if (dtype == DType::kBool) return stored_as(exact, dtype);
  if (dtype == DType::kFloat64) return exact;
  if (is_float(dtype))
    return {rounded_to(dtype, exact.lo), rounded_to(dtype, exact.hi), exact.may_be_nan};
  const Bounds whole = integers_between(std::trunc(exact.lo), std::trunc(exact.hi));
  const bool fits = all.lo <= whole.lo && whole.hi < all.hi + 1;
  return fits && !exact.may_be_nan ? whole : all;
}

// The largest integer of 64 bits rounds up to a power of two.
Bounds bounds_of_dtype(DType dtype) {
  if (dtype == DType::kBool) return {0, 1};
  if (!is_integer(dtype)) return Bounds::anything();
  const double count = std::ldexp(1, bit_width(dtype));
  return is_unsigned(dtype) ? Bounds{0, count - 1} : Bounds{-count / 2, count / 2 - 1};
}

Bounds bounds_of_elements(const Constant& constant) {
  if (!constant.data) return bounds_of_dtype(constant.dtype);
  const bool is_real = is_float(constant.dtype);
  const auto at = [&](std::int64_t i) {
    if (is_real) return Bounds::of(constant.real_at(i));
    const std::int64_t bits = constant.integer_at(i);
    return Bounds::of(constant.dtype == DType::kUint64
                          ? static_cast<double>(static_cast<std::uint64_t>(bits))
                          : static_cast<double>(bits));
  };
  Bounds all = constant.count > 0 ? at(0) : Bounds::of(0);
  for (std::int64_t i = 1; i < constant.count; ++i) all = join(all, at(i));
  return is_real ? all : integers_between(all.lo, all.hi);
}

Bounds integers_between(double lo, double hi) {
  const auto towards = [](double end, double limit) {
    return std::abs(end) < kLargestExactInteger ? end : std::nextafter(end, limit);
  };
  return {towards(lo, -kInfinity), towards(hi, kInfinity)};
}

Bounds range_unknown(const RangeContext&) { return Bounds::anything(); }

Bounds range_of_first(const RangeContext& op) { return op.input(0); }

Bounds range_of_any(const RangeContext& op) {
  Bounds all = op.input(0);
  for (std::size_t i = 1; i < op.inputs.size(); ++i) all = join(all, op.input(i));
  return all;
}

Bounds range_of_first_or_zero(const RangeContext& op) { return join(op.input(0), Bounds::of(0)); }

Bounds range_where(const RangeContext& op) { return join(op.input(1), op.input(2)); }

Bounds range_cast(const RangeContext& op) {
  return op.dtype == op.input_dtype ? op.input(0) : op.stored(op.input(0));
}

// Inference lists the integers, and keeps the tensors.
Bounds range_constant(const RangeContext& op) {
  if (const Attribute* one = op.node.attribute("value_float")) return Bounds::of(one->real);
  const Attribute* list = op.node.attribute("value_floats");
  if (list == nullptr || list->floats.empty()) return Bounds::anything();
  Bounds all = Bounds::of(list->floats[0]);
  for (const float each : list->floats) all = join(all, Bounds::of(each));
  return all;
}

Bounds range_fill(const RangeContext& op) {
  const Attribute* fill = op.node.attribute("value");
  return fill != nullptr && fill->tensor ? bounds_of_elements(*fill->tensor) : Bounds::of(0);
}

Bounds range_steps(const RangeContext& op) { return join(op.input(0), op.input(1)); }

Bounds range_positions(const RangeContext& op) {
  if (op.input_shape == nullptr) return {0, kMostElements};
  double most = 0;
  for (const Expr dim : *op.input_shape) most = std::max(most, largest_size(dim));
  return integers_between(0, most);
}

Bounds range_size(const RangeContext& op) {
  return integers_between(
      0, op.input_shape != nullptr ? largest_count(*op.input_shape) : kMostElements);
}

Bounds range_top_k(const RangeContext& op) {
  return op.output == 0 ? op.input(0) : range_positions(op);
}

Bounds unary_range(const RangeContext& op, Unary what) {
  const Bounds exact = apply(what, op.input(0));
  return what == Unary::kRelu ? exact : op.stored(exact);
}

Bounds binary_range(const RangeContext& op, Binary what) {
  if (what == Binary::kDiv && is_integer(op.dtype))
    return integer_quotient(op, op.input(0), op.input(1));
  if (what == Binary::kMul && op.has(1) && op.node.inputs[0] == op.node.inputs[1])
    return op.stored(squared(op.input(0)));
  Bounds result = op.input(0);
  for (std::size_t i = 1; i < op.inputs.size(); ++i) {
    result = apply(what, result, op.input(i));
    if (what != Binary::kMin && what != Binary::kMax) result = op.stored(result);
  }
  return result;
}

// It has the sign of the dividend with fmod=1, and otherwise that of the divisor.
Bounds range_mod(const RangeContext& op) {
  const Attribute* fmod = op.node.attribute("fmod");
  const Bounds sign = op.input(fmod != nullptr && fmod->integer != 0 ? 0 : 1);
  const double most = abs(op.input(1)).hi;
  return {sign.lo < 0 ? -most : 0, sign.hi > 0 ? most : 0, is_float(op.dtype)};
}

Bounds range_clip(const RangeContext& op) {
  Bounds result = op.input(0);
  for (const auto& [i, name] : {std::pair{1U, "min"}, std::pair{2U, "max"}}) {
    const Attribute* given = op.node.attribute(name);
    if (given == nullptr && !op.has(i)) continue;
    const Bounds limit = given != nullptr ? op.stored(Bounds::of(given->real)) : op.input(i);
    result = i == 1 ? max(result, limit) : min(result, limit);
  }
  return result;
}

Bounds range_exp(const RangeContext& op) {
  return op.stored(rising(op.input(0), [](double x) { return std::exp(x); }));
}

Bounds range_sum(const RangeContext& op) { return reduced_sum(op, op.input(0)); }

Bounds range_sum_of_squares(const RangeContext& op) {
  return reduced_sum(op, op.stored(squared(op.input(0))));
}

}  // namespace shapewright
