// Operators that ONNX Runtime's optimisers make out of several standard ones.

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "ops/families.h"
#include "ops/microsoft/channels_last.h"
#include "ops/onnx/linear.h"
#include "ops/onnx/window.h"
#include "ops/padding/moves.h"
#include "ops/padding/pointwise.h"
#include "ops/padding/reduce.h"

namespace shapewright {
namespace {

using namespace padding;

void infer_biased_activation(OpContext& op) {
  if (op.has(1)) op.expect_shape(1, {op.shape_of_min_rank(0, 1).back()});
  same_shape(op);
}

void infer_bias_add(OpContext& op) {
  op.expect_shape(2, op.shape(0));
  infer_biased_activation(op);
}

void infer_bias_split_gelu(OpContext& op) {
  const Shape& x = op.shape(0, 3);
  op.expect_shape(1, {x[2]});
  op.set_shape(0, {x[0], x[1], op.divide(x[2], 2, "the hidden size")});
}

void infer_bias_dropout(OpContext& op) {
  const Shape& x = op.shape_of_min_rank(0, 1);
  op.expect_shape(1, op.has_shape(1) && op.shape(1).size() == 1 ? Shape{x.back()} : x);
  op.expect_shape(2, x);
  op.set_shape(0, x);
  op.set_shape(1, x);
}

void infer_skip_layer_normalization(OpContext& op) {
  const Shape& x = op.shape_of_min_rank(0, 2);
  if (op.has_shape(1)) {
    // The skip may be shared by the batch, but not by the tokens.
    const Shape& skip = op.shape_of_min_rank(1, 2);
    op.expect_shape(1, concat(slice_of(skip, 0, skip.size() - 2), slice_of(x, x.size() - 2)));
    op.expect_broadcast_to(1, x);
  }
  for (const std::size_t i : {2U, 3U, 4U}) op.expect_shape(i, {x.back()});
  Shape statistics = x;
  statistics.back() = 1;
  op.set_shape(0, x);
  op.set_shape(1, statistics);
  op.set_shape(2, statistics);
  op.set_shape(3, x);
}

void infer_group_norm(OpContext& op) {
  const Shape& x = op.shape(0, 4);
  const Expr channels = x[op.flag("channels_last", true) ? 3 : 1];
  op.divide(channels, op.int_attr("groups"), "the number of channels");
  for (const std::size_t i : {1U, 2U, 4U}) op.expect_shape(i, {channels});
  if (op.has_shape(3) && op.shape(3).size() == 2) {
    op.expect_shape(3, {x[0], channels});
  } else {
    op.expect_broadcast_to(3, x);
  }
  op.set_shape(0, x);
  op.set_shape(1, x);
}

void finish_conv(OpContext& op, Shape y) {
  op.expect_shape(2, {op.shape(1)[0]});
  op.expect_shape(3, y);
  op.set_shape(0, std::move(y));
}

void infer_fused_conv(OpContext& op) {
  const Shape& weights = op.shape_of_min_rank(1, 3);
  finish_conv(op, conv_shape(op, op.shape(0, weights.size()), weights));
}

void infer_nhwc_conv(OpContext& op) {
  finish_conv(op, channels_last(conv_shape(op, channels_first(op, 0), channels_first(op, 1))));
}

// Unlike NhwcConv, this keeps the weights in Conv's order.
void infer_nhwc_fused_conv(OpContext& op) {
  finish_conv(op, channels_last(conv_shape(op, channels_first(op, 0), op.shape(1))));
}

void infer_nhwc_max_pool(OpContext& op) {
  op.set_shape(0, channels_last(pool_shape(op, channels_first(op, 0))));
}

void infer_fused_gemm(OpContext& op) {
  Shape y = gemm_shape(op, 0, 1);
  op.expect_broadcast_to(2, y);
  op.set_shape(0, std::move(y));
}

void infer_gemm_float8(OpContext& op) {
  op.set_dtype(0, op.dtype_attr("dtype", DType::kFloat32));
  infer_fused_gemm(op);
}

template <class Axes>
Axes as_multiplied(Axes x, bool is_transposed, bool has_rows_first) {
  if (x.size() < 2) return x;
  if (has_rows_first) std::rotate(x.begin(), x.begin() + 1, x.end() - 1);
  if (is_transposed) std::swap(x[x.size() - 2], x.back());
  return x;
}

void infer_fused_matmul(OpContext& op) {
  const Shape a = as_multiplied(op.shape(0), op.flag("transA"), op.flag("transBatchA"));
  const Shape b = as_multiplied(op.shape(1), op.flag("transB"), op.flag("transBatchB"));
  op.set_shape(0, matmul_shape(op, a, b));
}

void pad_fused_matmul(Context& pad) {
  const auto operand = [&](std::size_t i, bool is_transposed, bool has_rows_first) {
    std::vector<std::size_t> order(pad.input(i).axes.size());
    std::iota(order.begin(), order.end(), 0);
    return permuted(pad.input(i), as_multiplied(std::move(order), is_transposed, has_rows_first));
  };
  OpContext& op = pad.op;
  State product = multiply(pad, pad.shape(0), operand(0, op.flag("transA"), op.flag("transBatchA")),
                           operand(1, op.flag("transB"), op.flag("transBatchB")));
  std::ranges::transform(product.bounds, product.bounds.begin(), mixed);
  pad.set(0, std::move(product));
}

void pad_fused_conv(Context& pad) { follow_conv(pad, 1); }

void infer_gemm_fast_gelu(OpContext& op) {
  const Shape& weights = op.shape_of_min_rank(1, 2);
  op.expect_shape(2, {weights.back()});
  op.set_shape(0, matmul_shape(op, op.shape(0), weights));
}

void infer_mixture_of_experts(OpContext& op) {
  const Shape& x = op.shape_of_min_rank(0, 2);
  op.expect_shape(1, {element_count(slice_of(x, 0, x.size() - 1)), op.shape(2, 3)[0]});
  op.set_shape(0, x);
}

void infer_unfold_tensor(OpContext& op) {
  Shape y = op.shape(0);
  Expr& dim = y[op.axis(op.int_attr("dim", -1), y.size())];
  const std::int64_t size = op.int_attr("size");
  const std::int64_t step = op.int_attr("step", 1);
  op.check(size > 0 && step > 0, "size and step must be positive");
  op.require(ge(dim, size), "a window of {} does not fit a dim of {}", size, dim);
  dim = floor_div(dim - size, step) + 1;
  op.set_shape(0, concat(std::move(y), {size}));
}

// Each token goes through k experts, whose second layer is about as large as the first.
Products cost_mixture_of_experts(CostContext& op) {
  return {times(Expr(op.attribute("k", 1)) * 4, op.inner(0, 0, 1), op.inner(2, 1, 0))};
}

constexpr std::string_view kConv = "X:T W:T B?:T Z?:T -> Y:T";

constexpr auto kFusedRows = std::to_array<OpRow>({
    {"Gelu", 1, "X:T -> Y:T", same_shape, keeps_zero, kPointwise},
    {"QuickGelu", 1, "X:T -> Y:T", same_shape, keeps_zero, kPointwise},
    {"BiasGelu", 1, "A:T B:T -> C:T", infer_biased_activation, finite_function, kPointwise},
    {"FastGelu", 1, "X:T bias?:T -> Y:T", infer_biased_activation, finite_function, kPointwise},
    {"BiasAdd", 1, "X:T bias:T skip:T -> Y:T", infer_bias_add, finite_function, kComputes},
    {"BiasSplitGelu", 1, "X:T bias:T -> Y:T", infer_bias_split_gelu, "*_ -> *_", kComputes},
    {"BiasSoftmax", 1, "data:T bias:T -> output:T", same_shape, kNoRoles, kComputes},
    {"BiasDropout", 1,
     "data:T bias:T residual?:T ratio? training_mode?:bool -> output:T mask?:bool",
     infer_bias_dropout, kNoRoles, kComputes | trait::kRandomInTraining},
    {"SkipLayerNormalization", 1,
     "input:T skip:T gamma:T beta?:T bias?:T"
     " -> output:T mean?:float32 inv_std_var?:float32 input_skip_bias_sum?:T",
     infer_skip_layer_normalization, "*_, *_ -> *_, *_, *_, *_", kComputes},
    {"SkipSimplifiedLayerNormalization", 1,
     "input:T skip:T gamma:T bias?:T"
     " -> output:T mean?:float32 inv_std_var?:float32 input_skip_bias_sum?:T",
     infer_skip_layer_normalization, "*_, *_ -> *_, *_, *_, *_", kComputes},
    {"GroupNorm", 1, "X:T gamma:M beta:M -> Y:T", infer_group_norm, "b~ -> b~", kComputes},
    {"SkipGroupNorm", 1, "X:T gamma:M beta:M skip:T bias?:T -> Y:T S?:T", infer_group_norm,
     kNoRoles, kComputes},
    {"FusedConv", 1, kConv, infer_fused_conv, pad_fused_conv, kConvolves},
    {"NhwcConv", 1, "X:T W:T B?:T -> Y:T", infer_nhwc_conv, "b~ -> b~", kConvolves},
    {"NhwcFusedConv", 1, kConv, infer_nhwc_fused_conv, kNoRoles, kConvolves},
    {"NhwcMaxPool", 1, "x:T -> y:T", infer_nhwc_max_pool, "b~ -> b~", kPools},
    {"FusedGemm", 1, "A:T B:T C?:T -> Y:T", infer_fused_gemm, pad_gemm, kMultiplies},
    {"GemmFloat8", 1, "A B C? scaleA? scaleB? scaleY? -> Y", infer_gemm_float8, kNoRoles,
     kMultiplies},
    {"FusedMatMul", 1, "A:T B:T -> Y:T", infer_fused_matmul, pad_fused_matmul, kMultiplies},
    {"FusedMatMulActivation", 1, "A:T B:T -> Y:T", infer_fused_matmul, kNoRoles, kMultiplies},
    {"TransposeMatMul", 1, "A:T B:T -> Y:T", infer_fused_matmul, pad_fused_matmul, kMultiplies},
    {"GemmFastGelu", 1, "X:T W:T bias?:T -> Y:T", infer_gemm_fast_gelu, "*_ -> *_", kMultiplies},
    {"MoE", 1, "input:T router_probs:T fc1_experts_weights:T parameters*:T -> output:T",
     infer_mixture_of_experts, kNoRoles, costing(cost_mixture_of_experts)},
    {"QMoE", 1, "input:T router_probs:T fc1_experts_weights parameters* -> output:T",
     infer_mixture_of_experts, kNoRoles, costing(cost_mixture_of_experts)},
    {"UnfoldTensor", 1, "input:T -> output:T", infer_unfold_tensor, kNoRoles, kComputes},
});

}  // namespace

std::span<const OpRow> microsoft_ops::fused() { return kFusedRows; }

}  // namespace shapewright
