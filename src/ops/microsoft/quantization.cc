// Operators that ONNX Runtime's quantisers emit.

#include "ops/onnx/quantization.h"

#include <array>

#include "ops/families.h"
#include "ops/index_pattern.h"
#include "ops/microsoft/channels_last.h"
#include "ops/onnx/linear.h"
#include "ops/onnx/recurrent.h"
#include "ops/onnx/window.h"
#include "ops/padding/roles.h"

namespace shapewright {
namespace {

using namespace padding;

void infer_unary(OpContext& op) {
  expect_per_tensor(op, {1, 2, 3, 4});
  same_shape(op);
}

void infer_softmax(OpContext& op) {
  op.axis(op.int_attr("axis", -1), op.shape(0).size());
  infer_unary(op);
}

void infer_binary(OpContext& op) {
  expect_per_tensor(op, {1, 2, 4, 5, 6, 7});
  op.set_shape(0, op.broadcast(op.shape(0), op.shape(3)));
}

void infer_where(OpContext& op) {
  op.set_shape(0, op.broadcast(op.broadcast(op.shape(0), op.shape(1)), op.shape(4)));
}

// After the output's scale and zero point, each part comes with its own.
void infer_concat(OpContext& op) {
  op.check(op.input_count() >= 5 && op.input_count() % 3 == 2,
           "each part needs a scale and a zero point");
  Shape y = op.shape(2);
  const std::size_t axis = op.axis(op.int_attr("axis"), y.size());
  for (std::size_t i = 5; i < op.input_count(); i += 3) {
    const Shape& part = op.shape(i, y.size());
    for (std::size_t k = 0; k < y.size(); ++k) {
      y[k] = k == axis ? y[k] + part[k] : op.same(y[k], part[k], "the dims that are not joined");
    }
  }
  op.set_shape(0, std::move(y));
}

void infer_average_pool(OpContext& op) {
  const bool is_last = op.flag("channels_last");
  op.set_shape(0, channels_last(pool_shape(op, channels_first(op, 0, is_last)), is_last));
}

void infer_global_average_pool(OpContext& op) {
  const bool is_last = op.flag("channels_last");
  const Shape x = channels_first(op, 0, is_last);
  Shape y = slice_of(x, 0, 2);
  y.resize(x.size(), 1);
  op.set_shape(0, channels_last(std::move(y), is_last));
}

void infer_conv(OpContext& op) {
  const bool is_last = op.flag("channels_last");
  op.set_shape(0, channels_last(qlinear_conv_shape(op, channels_first(op, 0, is_last)), is_last));
}

void infer_gemm(OpContext& op) {
  op.set_dtype(0, op.has(8) ? op.dtype(8) : DType::kFloat32);
  Shape y = gemm_shape(op, 0, 3);
  expect_per_tensor(op, {1, 2, 7, 8});
  expect_per_channel(op, {4, 5}, y[1]);
  op.expect_broadcast_to(6, y);
  op.set_shape(0, std::move(y));
}

void add_column_bias(OpContext& op, std::size_t bias, Shape y) {
  if (!y.empty()) expect_per_channel(op, {bias}, y.back());
  op.set_shape(0, std::move(y));
}

void infer_dynamic_quantize_matmul(OpContext& op) {
  add_column_bias(op, 4, quantized_matmul_shape(op, 0, {}, 1, {3}));
}

// The fusion leaves the scales in either order, so only the zero points have a known role.
void infer_matmul_integer_to_float(OpContext& op) {
  add_column_bias(op, 6, quantized_matmul_shape(op, 0, {4}, 1, {5}));
}

void infer_ordered_matmul(OpContext& op) {
  op.set_shape(0, matmul_shape(op, op.shape(0), op.shape(2)));
}

// Packed weights have their logical size in attributes.
Shape packed_weights(OpContext& op) {
  const std::int64_t rows = op.int_attr("K");
  const std::int64_t columns = op.int_attr("N");
  op.check(rows >= 0 && columns >= 0, "K and N must not be negative");
  return {rows, columns};
}

void infer_matmul_n_bits(OpContext& op) {
  const Shape weights = packed_weights(op);
  op.expect_shape(5, {weights[1]});
  op.set_shape(0, matmul_shape(op, op.shape(0), weights));
}

void infer_matmul_bnb4(OpContext& op) {
  Shape weights = packed_weights(op);
  if (!op.flag("transB", true)) std::swap(weights[0], weights[1]);
  op.set_shape(0, matmul_shape(op, op.shape(0), weights));
}

void infer_gather_block_quantized(OpContext& op) {
  Shape data = op.shape_of_min_rank(0, 1);
  const std::size_t axis = op.axis(op.int_attr("gather_axis", 0), data.size());
  if (op.dtype(0) == DType::kUnknown) op.give_up_on(0);
  if (op.dtype(0) == DType::kUint8) {
    const std::int64_t bits = op.int_attr("bits", 4);
    op.check(bits > 0 && 8 % bits == 0, "a byte cannot be cut into values of {} bits", bits);
    data.back() = data.back() * (8 / bits);
  }
  require_indices_within(op, 1, -data[axis], data[axis]);
  op.set_shape(0, concat(concat(slice_of(data, 0, axis), op.shape(1)), slice_of(data, axis + 1)));
}

void infer_lstm(OpContext& op) { infer_recurrent(op, 4, WeightOrder::kGatesLast); }

constexpr std::string_view kUnary =
    "X:T X_scale:float32 X_zero_point?:T Y_scale:float32 Y_zero_point?:T -> Y:T";
constexpr std::string_view kBinary =
    "A:T A_scale:float32 A_zero_point?:T B:T B_scale:float32 B_zero_point?:T"
    " C_scale:float32 C_zero_point?:T -> C:T";

void pad_conv(Context& pad) {
  if (!pad.op.flag("channels_last")) return follow_conv(pad, 3);
  follow_letters(pad, "b~ -> b~");
}

void pad_matmul_integer_to_float(Context& pad) { follow_quantized_matmul(pad, 0, 1); }

void pad_quantized_gemm(Context& pad) {
  follow_letters(pad, pad.op.flag("transA") ? "_m -> m_" : "m_ -> m_");
}

void pad_gather_block_quantized(Context& pad) {
  if (pad.op.int_attr("gather_axis", 0) != 0 || pad.op.shape(0).size() != 2)
    give_up("is followed only as an embedding table");
  follow_letters(pad, ", * -> *_");
}

constexpr auto kQuantizationRows = std::to_array<OpRow>({
    {"QuantizeLinear", 1, "x:T y_scale:T y_zero_point?:Q -> y:Q", infer_quantize_linear,
     pad_quantize_linear, kComputes},
    {"DequantizeLinear", 1, "x:Q x_scale:T x_zero_point?:Q -> y:T", infer_dequantize_linear,
     pad_dequantize_linear, kComputes},
    {"QLinearSigmoid", 1, kUnary, infer_unary, "* -> *", kComputes},
    {"QLinearLeakyRelu", 1, kUnary, infer_unary, "* -> *", kComputes},
    {"QLinearSoftmax", 1, kUnary, infer_softmax, kNoRoles, kComputes},
    {"QLinearAveragePool", 1, kUnary, infer_average_pool, "b~ -> b~", kPools},
    {"QLinearGlobalAveragePool", 1, kUnary, infer_global_average_pool, "b~ -> b~", kReduces},
    {"QLinearAdd", 1, kBinary, infer_binary, "*, , , * -> *", kComputes},
    {"QLinearMul", 1, kBinary, infer_binary, "*, , , * -> *", kComputes},
    {"QLinearWhere", 1,
     "condition:bool X:T x_scale:float32 x_zero_point:T Y:T y_scale:float32 y_zero_point:T"
     " z_scale:float32 z_zero_point:T -> Z:T",
     infer_where, "*, *, , , * -> *", kComputes},
    {"QLinearConcat", 1, "Y_scale:float32 Y_zero_point:T inputs* -> Y:T", infer_concat, kNoRoles,
     kComputes},
    {"QLinearConv", 1,
     "x:X x_scale:float32 x_zero_point:X w:W w_scale:float32 w_zero_point:W"
     " y_scale:float32 y_zero_point:Y B?:int32 -> y:Y",
     infer_conv, pad_conv, costing(cost_conv<3>)},
    {"QGemm", 1,
     "A:A a_scale:float32 a_zero_point:A B:B b_scale:float32 b_zero_point:B C?:int32"
     " y_scale?:float32 y_zero_point? -> Y",
     infer_gemm, pad_quantized_gemm, kMultiplies},
    {"DynamicQuantizeMatMul", 1, "A:T B:Q b_scale:T b_zero_point?:Q bias?:T -> Y:T",
     infer_dynamic_quantize_matmul, "~ -> ~", kMultiplies},
    {"MatMulIntegerToFloat", 1,
     "A:A B:B a_scale:T b_scale:T a_zero_point?:A b_zero_point?:B bias?:T -> Y:T",
     infer_matmul_integer_to_float, pad_matmul_integer_to_float, kMultiplies},
    {"MatMulNBits", 1, "A:T B:uint8 scales:T zero_points? g_idx?:int32 bias?:T -> Y:T",
     infer_matmul_n_bits, "*_ -> *_", kMultiplies},
    {"MatMulBnb4", 1, "A:T B:uint8 absmax:T -> Y:T", infer_matmul_bnb4, "*_ -> *_", kMultiplies},
    {"GatherBlockQuantized", 1, "data:Q indices scales:T zero_points?:Q -> output:T",
     infer_gather_block_quantized, pad_gather_block_quantized, kComputes},
    {"DynamicQuantizeLSTM", 1,
     "X:T W:Q R:Q B?:T sequence_lens?:int32 initial_h?:T initial_c?:T P?:T W_scale:T"
     " W_zero_point:Q R_scale:T R_zero_point:Q -> Y?:T Y_h?:T Y_c?:T",
     infer_lstm, kNoRoles, costing(cost_recurrent)},
    {"QOrderedGelu", 1, "X:int8 scale_X scale_Y -> Y:int8", same_shape, kNoRoles, kComputes},
    {"QOrderedLayerNormalization", 1, "X:int8 scale_X scale B? scale_Y -> Y:int8", same_shape,
     kNoRoles, kComputes},
    {"QOrderedMatMul", 1, "A:int8 scale_A B:int8 scale_B scale_Y bias? C?:int8 scale_C? -> Y:int8",
     infer_ordered_matmul, kNoRoles, kMultiplies},
});

}  // namespace

std::span<const OpRow> microsoft_ops::quantization() { return kQuantizationRows; }

}  // namespace shapewright
