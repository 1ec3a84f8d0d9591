#include "ops/onnx/quantization.h"

#include <algorithm>
#include <array>

#include "ops/families.h"
#include "ops/onnx/linear.h"
#include "ops/onnx/window.h"
#include "ops/padding/masked_rows.h"
#include "ops/padding/pointwise.h"
#include "ops/padding/reduce.h"

namespace shapewright {
namespace {

using namespace padding;

// The scale is input 1 and the zero point input 2: per tensor, per axis or per block.
void expect_granularity(OpContext& op) {
  const Shape& x = op.shape(0);
  const std::int64_t block = op.int_attr("block_size", 0);
  op.check(block >= 0, "block_size must not be negative");
  for (const std::size_t i : {1U, 2U}) {
    // Quantisers leave `axis` at its default on per-tensor nodes, whatever the rank.
    if (!op.has_shape(i) || (block == 0 && element_count(op.shape(i)) == 1)) continue;
    const std::size_t axis = op.axis(op.int_attr("axis", 1), x.size());
    if (block == 0) {
      expect_per_channel(op, {i}, x[axis]);
    } else {
      Shape blocks = x;
      blocks[axis] = ceil_div(x[axis], block);
      op.expect_shape(i, blocks);
    }
  }
}

// A matrix's parameters are constant along `summed`, the axis that the product sums over.
void expect_per_line(OpContext& op, std::initializer_list<std::size_t> inputs, Shape matrix,
                     std::size_t summed) {
  matrix[summed] = 1;
  const Expr lines = element_count(slice_of(matrix, matrix.size() < 2 ? 0 : matrix.size() - 2));
  for (const std::size_t i : inputs) {
    if (!op.has_shape(i)) continue;
    if (op.shape(i).size() <= 1) {
      expect_per_channel(op, {i}, lines);
    } else {
      op.expect_broadcast_to(i, matrix);
    }
  }
}

void infer_dynamic_quantize_linear(OpContext& op) {
  op.set_shape(1, {});
  op.set_shape(2, {});
  same_shape(op);
}

void infer_qlinear_conv(OpContext& op) { op.set_shape(0, qlinear_conv_shape(op, op.shape(0))); }

void infer_conv_integer(OpContext& op) {
  const Shape& weights = op.shape_of_min_rank(1, 3);
  expect_per_tensor(op, {2});
  expect_per_channel(op, {3}, weights[0]);
  op.set_shape(0, conv_shape(op, op.shape(0, weights.size()), weights));
}

void infer_qlinear_matmul(OpContext& op) {
  op.set_shape(0, quantized_matmul_shape(op, 0, {1, 2}, 3, {4, 5}));
}

void infer_matmul_integer(OpContext& op) {
  op.set_shape(0, quantized_matmul_shape(op, 0, {2}, 1, {3}));
}

// AMCT, Huawei's quantiser, puts its operators in the default domain. Their attributes can choose
// other dtypes, by CANN's numbering, which is not followed.
template <DType kUsual>
void infer_amct(OpContext& op) {
  const bool is_usual = op.attribute("dst_type") == nullptr && op.attribute("dtype") == nullptr &&
                        op.int_attr("quant_bit", 8) == 8;
  op.set_dtype(0, is_usual ? kUsual : DType::kUnknown);
  same_shape(op);
}

// The range always takes in 0, so a tail of zeros does not move it.
void pad_dynamic_quantize_linear(Context& pad) {
  const State& x = pad.input(0);
  if (!x.is_full() || !std::ranges::all_of(std::span(x.bounds).subspan(1),
                                           [](const Bounds& tail) { return tail.is(0); }))
    leak("takes its range from the whole tensor, padding included");
  for (const padding::Axis& axis : x.axes) skips_along(pad, x, axis);
  pad.set(0, pointwise(pad, mix));
  for (const std::size_t o : {1U, 2U}) pad.set(o, identical(pad.op.output(o), {0}));
}

void pad_qlinear_conv(Context& pad) { follow_conv(pad, 3); }

void pad_conv_integer(Context& pad) { follow_conv(pad, 1); }

void pad_qlinear_matmul(Context& pad) { follow_quantized_matmul(pad, 0, 3); }

void pad_matmul_integer(Context& pad) { follow_quantized_matmul(pad, 0, 1); }

constexpr auto kQuantizationRows = std::to_array<OpRow>({
    {"AscendDequant", 1, "x scale -> y", infer_amct<DType::kFloat32>, "* -> *", kComputes},
    {"AscendQuant", 1, "x -> y", infer_amct<DType::kInt8>, "* -> *", kComputes},
    {"QuantizeLinear", 10, "x y_scale y_zero_point?:Q -> y:Q", infer_quantize_linear,
     pad_quantize_linear, kComputes},
    {"DequantizeLinear", 10, "x:Q x_scale:T x_zero_point?:Q -> y:T", infer_dequantize_linear,
     pad_dequantize_linear, kComputes},
    {"DynamicQuantizeLinear", 11, "x:float32 -> y:uint8 y_scale:float32 y_zero_point:uint8",
     infer_dynamic_quantize_linear, pad_dynamic_quantize_linear, kComputes},
    {"QLinearConv", 10,
     "x:X x_scale:float32 x_zero_point:X w:W w_scale:float32 w_zero_point:W"
     " y_scale:float32 y_zero_point:Y B?:int32 -> y:Y",
     infer_qlinear_conv, pad_qlinear_conv, costing(cost_conv<3>)},
    {"QLinearMatMul", 10,
     "a:A a_scale:S a_zero_point:A b:B b_scale:S b_zero_point:B y_scale:S y_zero_point:Y -> y:Y",
     infer_qlinear_matmul, pad_qlinear_matmul, kMultiplies},
    {"ConvInteger", 10, "x:X w:W x_zero_point?:X w_zero_point?:W -> y:int32", infer_conv_integer,
     pad_conv_integer, kConvolves},
    {"MatMulInteger", 10, "A:A B:B a_zero_point?:A b_zero_point?:B -> Y:int32",
     infer_matmul_integer, pad_matmul_integer, kMultiplies},
});

}  // namespace

void expect_per_tensor(OpContext& op, std::initializer_list<std::size_t> inputs) {
  for (const std::size_t i : inputs) {
    if (!op.has_shape(i)) continue;
    op.require(eq(element_count(op.shape(i)), 1), "\"{}\" must have one element, but is {}",
               op.input_name(i), op.shape(i));
  }
}

void expect_per_channel(OpContext& op, std::initializer_list<std::size_t> inputs, Expr channels) {
  for (const std::size_t i : inputs) {
    if (!op.has_shape(i)) continue;
    const Expr count = element_count(op.shape(i));
    op.require(eq(count, 1) || eq(count, channels), "\"{}\" must have 1 or {} elements, but is {}",
               op.input_name(i), channels, op.shape(i));
  }
}

Shape quantized_matmul_shape(OpContext& op, std::size_t a, std::initializer_list<std::size_t> of_a,
                             std::size_t b, std::initializer_list<std::size_t> of_b) {
  const Shape& left = op.shape_of_min_rank(a, 1);
  const Shape& right = op.shape_of_min_rank(b, 1);
  Shape product = matmul_shape(op, left, right);
  expect_per_line(op, of_a, left, left.size() - 1);
  expect_per_line(op, of_b, right, right.size() < 2 ? 0 : right.size() - 2);
  return product;
}

Shape qlinear_conv_shape(OpContext& op, const Shape& x) {
  const Shape& weights = op.shape_of_min_rank(3, 3);
  expect_per_tensor(op, {1, 2, 6, 7});
  expect_per_channel(op, {4, 5}, weights[0]);
  op.expect_shape(8, {weights[0]});
  return conv_shape(op, x, weights);
}

void infer_quantize_linear(OpContext& op) {
  const DType implied = op.has(2) ? op.dtype(2) : DType::kUint8;
  const DType dtype = op.dtype_attr("output_dtype", implied);
  op.check(!op.has(2) || implied == DType::kUnknown || dtype == implied,
           "output_dtype is {}, but the zero point is {}", dtype, implied);
  op.set_dtype(0, dtype);
  expect_granularity(op);
  same_shape(op);
}

void infer_dequantize_linear(OpContext& op) {
  op.set_dtype(0, op.dtype_attr("output_dtype", op.dtype(1)));
  expect_granularity(op);
  same_shape(op);
}

void pad_quantize_linear(padding::Context& pad) {
  const Bounds zero = pad.parameter(2, 0);
  pad.set(0,
          pointwise(pad, [&](std::span<const Bounds> x) { return x[0].is(0) ? zero : mix(x); }, 1));
}

void pad_dequantize_linear(padding::Context& pad) {
  const Bounds zero = pad.parameter(2, 0);
  pad.set(0, pointwise(
                 pad,
                 [&](std::span<const Bounds> x) {
                   return zero.is_point() && x[0].is(zero.lo) ? Bounds::of(0) : mix(x);
                 },
                 1));
}

void follow_quantized_matmul(padding::Context& pad, std::size_t a, std::size_t b) {
  // A stored 0 is not the number 0.
  const auto numbers = [&](std::size_t i) {
    State state = pad.input(i);
    std::ranges::transform(state.bounds, state.bounds.begin(), mixed);
    return state;
  };
  pad.set(0, varying(multiply(pad, pad.shape(0), numbers(a), numbers(b))));
}

std::span<const OpRow> onnx_ops::quantization() { return kQuantizationRows; }

}  // namespace shapewright
