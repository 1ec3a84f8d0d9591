// Operators that make a tensor from attributes, from a shape or by chance.

#include <algorithm>
#include <array>
#include <utility>

#include "ops/arithmetic.h"
#include "ops/elements.h"
#include "ops/families.h"
#include "ops/index_pattern.h"
#include "ops/onnx/reshape.h"
#include "ops/padding/positions.h"
#include "ops/padding/roles.h"

namespace shapewright {
namespace {

using namespace padding;
using Kind = Attribute::Kind;
using symbolic::Real;

void infer_constant(OpContext& op) {
  Value& output = op.output(0);
  const auto set = [&](DType dtype, Shape shape, Elements elements) {
    output = Value::tensor(dtype, std::move(shape));
    if (dtype != DType::kString) op.set_elements(0, std::move(elements));
  };
  for (const Attribute& written : op.node().attributes) {
    const Attribute* value = op.attribute(written.name);
    if (value == nullptr) continue;
    switch (value->kind) {
      case Kind::kTensor:
        if (value->tensor) output = Value::of(*value->tensor);
        return;
      case Kind::kInt:
        return set(DType::kInt64, {}, {value->integer});
      case Kind::kInts:
        return set(DType::kInt64, {std::ssize(value->ints)},
                   {value->ints.begin(), value->ints.end()});
      case Kind::kFloat:
        return set(DType::kFloat32, {}, {Real::of(value->real).bits});
      case Kind::kFloats: {
        Elements elements;
        for (const float real : value->floats) elements.push_back(Real::of(real).bits);
        return set(DType::kFloat32, {std::ssize(value->floats)}, std::move(elements));
      }
      case Kind::kString:
        return set(DType::kString, {}, {});
      case Kind::kStrings:
        return set(DType::kString, {std::ssize(value->strings)}, {});
      default:
        break;
    }
  }
  op.check(false, "it has no value");
}

void infer_constant_of_shape(OpContext& op) {
  const Attribute* value = op.attribute("value", Kind::kTensor);
  const Constant* fill = value != nullptr ? value->tensor.get() : nullptr;
  const DType dtype = fill != nullptr ? fill->dtype : DType::kFloat32;
  op.set_dtype(0, dtype);
  op.check(fill == nullptr || fill->count == 1, "its value must have one element");
  const Shape shape = dims_in(op, 0);
  op.set_shape(0, shape);
  if (fill != nullptr && !fill->data) return;
  if (!is_float(dtype)) {
    set_ramp(op, 0, {fill->integer_at(0), std::vector<Expr>(shape.size(), 0)});
  } else if (const auto dims = listable_output(op, 0)) {
    const Expr bits = Real::of(fill != nullptr ? fill->real_at(0) : 0).bits;
    op.set_elements(0, list_ramp({bits, std::vector<Expr>(shape.size(), 0)}, *dims));
  }
}

void infer_shape(OpContext& op) {
  op.output(0).from_data = false;
  if (!op.has_shape(0)) {
    op.set_shape(0, {op.unknown_dim(0)});
    return;
  }
  const Shape& shape = op.shape(0);
  const auto rank = std::ssize(shape);
  const auto clamped = [&](std::int64_t axis) {
    return static_cast<std::size_t>(
        std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank));
  };
  Elements dims =
      slice_of(shape, clamped(op.int_attr("start", 0)), clamped(op.int_attr("end", rank)));
  op.set_shape(0, {std::ssize(dims)});
  op.set_elements(0, std::move(dims));
}

void infer_size(OpContext& op) {
  op.output(0).from_data = false;
  op.set_shape(0, {});
  op.set_elements(0, {element_count(op.shape(0))});
}

void infer_float_range(OpContext& op) {
  for (std::size_t i = 0; i < 3; ++i) {
    if (op.has_elements(i)) {
      op.check(op.elements(i)->size() == 1, "\"{}\" must be a scalar", op.input_name(i));
    } else {
      op.set_shape(0, {op.dim_from_contents(i, "range_length", std::nullopt)});
      return;
    }
  }
  const Real start{op.elements(0)->at(0)};
  const Real delta{op.elements(2)->at(0)};
  op.check(delta.constant() != 0.0, "its delta is 0");
  const auto rounded = [&](Real x) { return op.dtype(0) == DType::kFloat64 ? x : to_float32(x); };
  // As in ONNX Runtime, the difference is in the tensor's precision and the quotient in float64.
  const Expr length =
      max(to_integer(op, ceil(rounded(Real{op.elements(1)->at(0)} - start) / delta)), 0);
  op.set_shape(0, {length});
  const auto dims = listable_output(op, 0);
  if (!dims || !start.constant() || !delta.constant() || bit_width(op.dtype(0)) < 32) return;
  Elements elements;
  for (Real x = start; std::ssize(elements) < dims->at(0); x = rounded(x + delta)) {
    elements.push_back(x.bits);
  }
  op.set_elements(0, std::move(elements));
}

void infer_range(OpContext& op) {
  if (is_float(op.dtype(0))) return infer_float_range(op);
  if (op.dtype(0) == DType::kUnknown) return op.set_shape(0, {op.unknown_dim(0)});
  const Expr start = op.scalar(0);
  const Expr delta = op.scalar(2);
  op.require(ne(delta, 0), "its delta is 0");
  op.set_shape(0, {max(ceil_div(op.scalar(1) - start, delta), 0)});
  set_ramp(op, 0, {start, {delta}});
}

void infer_one_hot(OpContext& op) {
  Shape shape = op.shape(0);
  const std::size_t axis = op.axis(op.int_attr("axis", -1), shape.size() + 1);
  op.expect_shape(2, {2});
  Expr depth;
  if (!is_float(op.dtype(1))) {
    depth = op.scalar(1);
  } else if (const Elements* real = op.elements(1); real != nullptr && real->size() == 1) {
    depth = to_integer(op, Real{real->at(0)});
  } else {
    depth = op.dim_from_contents(1, "depth", std::nullopt);
  }
  op.require(ge(depth, 1), "its depth is {}", depth);
  shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), depth);
  op.set_shape(0, std::move(shape));
}

void infer_eye_like(OpContext& op) {
  op.set_dtype(0, op.dtype_attr("dtype", op.dtype(0)));
  op.output(0).from_data = false;
  op.set_shape(0, op.shape(0, 2));
}

void infer_random(OpContext& op) {
  op.set_dtype(0, op.dtype_attr("dtype", DType::kFloat32));
  op.output(0).from_data = true;
  const std::vector<std::int64_t>& dims = op.required_attribute("shape", Kind::kInts).ints;
  op.check(std::ranges::none_of(dims, [](std::int64_t dim) { return dim < 0; }),
           "its shape has a negative dim");
  op.set_shape(0, {dims.begin(), dims.end()});
}

void infer_random_like(OpContext& op) {
  op.set_dtype(0, op.dtype_attr("dtype", op.dtype(0)));
  op.output(0).from_data = true;
  same_shape(op);
}

void infer_multinomial(OpContext& op) {
  op.set_dtype(0, op.dtype_attr("dtype", DType::kInt32));
  op.output(0).from_data = true;
  const std::int64_t samples = op.int_attr("sample_size", 1);
  op.check(samples >= 0, "its sample_size is {}", samples);
  op.require(ge(op.shape(0, 2)[1], 1), "there are no classes to draw from");
  op.set_shape(0, {op.shape(0)[0], samples});
}

// An integer one is a ramp, and needs no roles.
void pad_constant_of_shape(Context& pad) {
  const Attribute* value = pad.op.attribute("value", Kind::kTensor);
  const Constant* fill = value != nullptr ? value->tensor.get() : nullptr;
  pad.as_sizes({0});
  pad.set(0, flat(pad.runs, pad.shape(0), fill != nullptr ? bounds_of(*fill) : Bounds::of(0)));
}

void pad_range(Context& pad) {
  const bool rises = std::min(pad.parameter(0, 0).lo, pad.parameter(2, 0).lo) >= 0;
  pad.as_sizes({1});
  pad.set(0, tabulate({{pad.runs.factor(pad.shape(0)[0])}}, [&](const Zones&) {
            return Bounds{.lo = rises ? 0 : -kLarge, .by_position = true};
          }));
}

void pad_one_hot(Context& pad) {
  const Shape& shape = pad.shape(0);
  const auto axis = static_cast<int>(pad.op.axis(pad.op.int_attr("axis", -1), shape.size()));
  Operand indices = kept(pad.input(0), shape.size());
  for (int& role : indices.roles) role -= role <= axis ? 1 : 0;
  pad.set(0, combine(pad, shape, {indices, {&pad.input(2), {kWhole}}},
                     [](std::span<const Bounds> x) { return x[1]; }));
}

void pad_eye_like(Context& pad) {
  pad.skip(0);
  pad.set(0, varying(flat(pad.runs, pad.shape(0), {0, 1, false, 0, true})));
}

constexpr auto kGeneratorRows = std::to_array<OpRow>({
    {"Bernoulli", 15, "input -> output", infer_random_like, by_chance, kComputes | trait::kRandom},
    {"Constant", 1, "-> output", infer_constant, kNoRoles,
     Nature(trait::kLiteral, cost_per_output, range_constant)},
    {"ConstantOfShape", 9, "input:int64 -> output", infer_constant_of_shape, pad_constant_of_shape,
     Nature(trait::kLiteral, cost_per_output, range_fill)},
    {"EyeLike", 9, "input -> output", infer_eye_like, pad_eye_like, kComputes},
    {"Multinomial", 7, "input -> output", infer_multinomial, by_chance, kComputes | trait::kRandom},
    {"OneHot", 9, "indices depth values:T -> output:T", infer_one_hot, pad_one_hot, kComputes},
    {"RandomNormal", 1, "-> output", infer_random, by_chance, kComputes | trait::kRandom},
    {"RandomNormalLike", 1, "input -> output", infer_random_like, by_chance,
     kComputes | trait::kRandom},
    {"RandomUniform", 1, "-> output", infer_random, by_chance, kComputes | trait::kRandom},
    {"RandomUniformLike", 1, "input -> output", infer_random_like, by_chance,
     kComputes | trait::kRandom},
    {"Range", 11, "start:T limit:T delta:T -> output:T", infer_range, pad_range,
     Nature(trait::kAnyWidth, cost_per_output, range_steps)},
    {"Shape", 1, "data -> shape:int64", infer_shape, kNoRoles,
     Nature(trait::kReadsShape, cost_nothing, range_positions)},
    {"Size", 1, "data -> size:int64", infer_size, kNoRoles,
     Nature(trait::kReadsShape, cost_nothing, range_size)},
});

}  // namespace

std::span<const OpRow> onnx_ops::generator() { return kGeneratorRows; }

}  // namespace shapewright
