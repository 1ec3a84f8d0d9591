#include "ops/onnx/attention.h"

#include <array>

#include "ops/families.h"
#include "ops/index_pattern.h"
#include "ops/padding/attend.h"

namespace shapewright {
namespace {

using namespace padding;

void expect_attention_mask(OpContext& op, std::size_t i, Shape scores) {
  if (!op.has_shape(i)) return;
  const Shape& mask = op.shape(i);
  // From opset 24 a short mask is padded.
  if (op.opset() >= 24 && !mask.empty()) {
    op.require(le(mask.back(), scores.back()) || eq(mask.back(), 1),
               "the mask covers {} keys, but there are {}", mask.back(), scores.back());
    scores.back() = mask.back();
  }
  op.expect_broadcast_to(i, scores);
}

void infer_attention(OpContext& op) {
  const std::size_t rank = op.shape(0).size();
  op.shape(1, rank);
  op.shape(2, rank);
  const Heads q = heads_of(op, 0, "q_num_heads");
  const Heads k = heads_of(op, 1, "kv_num_heads");
  const Heads v = heads_of(op, 2, "kv_num_heads");
  const Expr batch = op.same(op.same(q.batch, k.batch, "batch sizes"), v.batch, "batch sizes");
  op.same(q.size, k.size, "the head sizes of query and key");
  op.same(k.count, v.count, "the head counts of key and value");
  op.divide(q.count, k.count, "the number of query heads");
  Expr total = op.same(k.length, v.length, "the lengths of key and value");

  op.check(op.has(4) == op.has(5), "past_key and past_value must be given together");
  if (op.has(4)) {
    const Expr past_keys = cached_length(op, 4, k);
    total = total + op.same(past_keys, cached_length(op, 5, v), "the lengths of the caches");
  }
  const Shape scores{batch, q.count, q.length, total};
  expect_attention_mask(op, 3, scores);
  op.expect_shape(6, {batch});

  op.set_shape(0, rank == 4 ? Shape{batch, q.count, q.length, v.size}
                            : Shape{batch, q.length, q.count * v.size});
  op.set_shape(1, {batch, k.count, total, k.size});
  op.set_shape(2, {batch, k.count, total, v.size});
  op.set_shape(3, scores);
}

void pad_attention(Context& pad) {
  OpContext& op = pad.op;
  const std::size_t along = op.shape(0).size() == 4 ? 2 : 1;
  Attention attention{tokens(pad, pad.input(0), along), tokens(pad, pad.input(1), along),
                      tokens(pad, pad.input(2), along)};
  if (op.has(4)) {
    attention.key = after_cache(pad, tokens(pad, pad.input(4), 2), attention.key);
    attention.value = after_cache(pad, tokens(pad, pad.input(5), 2), attention.value);
  }
  if (op.flag("is_causal")) attention.causal_offset = op.has(4) ? op.shape(4)[2] : 0;
  if (op.has(3) && !op.shape(3).empty() &&
      !pad.equal(op.shape(3).back(), attention.scores()[kKey]) && op.opset() >= 24)
    doubt_values("has a mask that may be shorter than its keys");
  // Runtimes differ on whether the mask comes before the cap, which would undo it.
  if (op.float_attr("softcap", 0) != 0 && !is_plain(attention.key.axes[1]))
    doubt_values("caps its scores, which is not followed");
  if (op.has(3) && op.dtype(3) == DType::kBool) {
    attention.add_mask(pad, over_scores(pad.input(3)));
  } else if (op.has(3)) {
    attention.add_bias(pad, over_scores(pad.input(3)));
  }
  if (op.has(6) && attention.causal_offset && !is_plain(attention.query.axes[1]))
    doubt_values("aligns its causal mask with nonpad_kv_seqlen, which is not followed");
  if (op.has(6)) attention.add_lengths(pad, pad.input(6));
  pad.attempt(0, [&] { return from_tokens(pad, attend(pad, attention), pad.shape(0), along); });
  pad.attempt(1, [&] { return from_tokens(pad, attention.key, pad.shape(1), 2); });
  pad.attempt(2, [&] { return from_tokens(pad, attention.value, pad.shape(2), 2); });
}

void pad_rotary_embedding(Context& pad) {
  const std::string x = pad.op.shape(0).size() == 4 ? "b_s_" : "bs_";
  follow_letters(pad, x + (pad.op.has(3) ? ", , , bs -> " : ", bs_, bs_ -> ") + x);
}

void infer_rotary_embedding(OpContext& op) {
  const Heads x = heads_of(op, 0, "num_heads");
  const std::int64_t partial = op.int_attr("rotary_embedding_dim", 0);
  op.check(partial >= 0, "rotary_embedding_dim must not be negative");
  op.require(le(partial, x.size), "{} elements are to be rotated in heads of {}", partial, x.size);
  const Expr half = op.divide(partial > 0 ? partial : x.size, 2, "the rotated size");
  Shape cache{x.batch, x.length, half};
  if (op.has(3)) {
    op.expect_shape(3, {x.batch, x.length});
    cache = {op.shape(1, 2)[0], half};
    require_indices_within(op, 3, 0, cache[0]);
  }
  op.expect_shape(1, cache);
  op.expect_shape(2, cache);
  same_shape(op);
}

void infer_linear_attention(OpContext& op) {
  if (!op.has(3)) op.set_dtype(1, op.dtype(0));
  for (std::size_t i = 0; i < 3; ++i) op.shape(i, 3);
  const Heads q = heads_of(op, 0, "q_num_heads");
  const Heads v = heads_of(op, 2, "kv_num_heads");
  op.divide(q.count, v.count, "the number of query heads");
  op.expect_shape(1, {q.batch, q.length, v.count * q.size});
  op.expect_shape(2, {q.batch, q.length, v.count * v.size});
  const Shape state{q.batch, v.count, q.size, v.size};
  op.expect_shape(3, state);

  const auto expect_gate = [&](std::size_t i, Expr other_width) {
    if (!op.has_shape(i)) return;
    const Expr width = op.shape(i, 3)[2];
    op.expect_shape(i, {q.batch, q.length, width});
    op.require(eq(width, v.count) || eq(width, other_width), "\"{}\" is {} wide, not {} or {}",
               op.input_name(i), width, v.count, other_width);
  };
  expect_gate(4, v.count * q.size);
  expect_gate(5, 1);
  op.set_shape(0, {q.batch, q.length, q.count * v.size});
  op.set_shape(1, state);
}

void infer_causal_conv(OpContext& op) {
  const Shape& x = op.shape(0, 3);
  const Expr kernel = op.shape(1, 3)[2];
  op.require(ge(kernel, 1), "the kernel is empty");
  const Shape state{x[0], x[1], kernel - 1};
  op.expect_shape(1, {x[1], 1, kernel});
  op.expect_shape(2, {x[1]});
  op.expect_shape(3, state);
  op.set_shape(0, x);
  op.set_shape(1, state);
}

void infer_tensor_scatter(OpContext& op) {
  const Shape& cache = op.shape_of_min_rank(0, 2);
  const std::size_t axis = op.axis(op.int_attr("axis", -2), cache.size());
  op.check(axis != 0, "the sequence axis must not be the batch axis");
  Shape update = cache;
  update[axis] = op.shape(1, cache.size())[axis];
  op.expect_shape(1, update);
  op.require(le(update[axis], cache[axis]), "an update of {} does not fit a cache of {}",
             update[axis], cache[axis]);
  op.expect_shape(2, {cache[0]});
  const IndexPattern* starts = op.has(2) ? pattern_of(op, 2) : nullptr;
  if (starts != nullptr && op.string_attr("mode", "linear") == "linear") {
    const Expr end = starts->extremes.max + update[axis];
    op.require(is_empty(update) || le(end, cache[axis]), "writing up to {} overruns a cache of {}",
               end, cache[axis]);
  }
  op.set_shape(0, cache);
}

Products cost_attention(CostContext& op) {
  const Expr keys = op.dim(1, -2) + cached_keys(op, 4);
  return {times(2, op.input(0), {keys}), times(2, op.output(), {keys})};
}

// A state of (key size x value size) for each head is written and read once for each token.
Products cost_linear_attention(CostContext& op) {
  const Expr heads = std::max<std::int64_t>(op.attribute("q_num_heads"), 1);
  return {attending(op, floor_div(op.dim(0, -1), heads))};
}

constexpr auto kAttentionRows = std::to_array<OpRow>({
    {"Attention", 23,
     "Q:T K:T V:U attn_mask? past_key?:T past_value?:U"
     " -> Y:T present_key?:T present_value?:U qk_matmul_output?:T",
     infer_attention, pad_attention, costing(cost_attention)},
    {"Attention", 24,
     "Q:T K:T V:U attn_mask? past_key?:T past_value?:U nonpad_kv_seqlen?:int64"
     " -> Y:T present_key?:T present_value?:U qk_matmul_output?:T",
     infer_attention, pad_attention, costing(cost_attention)},
    {"RotaryEmbedding", 23, "X:T cos_cache:T sin_cache:T position_ids?:int64 -> Y:T",
     infer_rotary_embedding, pad_rotary_embedding, kComputes},
    {"LinearAttention", 27,
     "query:T key:T value:T past_state?:S decay?:T beta?:T -> output:T present_state:S",
     infer_linear_attention, kNoRoles, costing(cost_linear_attention)},
    {"CausalConvWithState", 27,
     "input:T weight:T bias?:T past_state?:T -> output:T present_state:T", infer_causal_conv,
     kNoRoles, kConvolves},
    {"TensorScatter", 24, "past_cache:T update:T write_indices?:int64 -> present_cache:T",
     infer_tensor_scatter, kNoRoles, kComputes},
});

}  // namespace

std::int64_t head_count(OpContext& op, std::string_view attribute) {
  const std::int64_t count = op.int_attr(attribute);
  op.check(count > 0, "{} must be positive, but is {}", attribute, count);
  return count;
}

Heads heads_of(OpContext& op, std::size_t i, std::string_view attribute) {
  const Shape& x = op.shape(i);
  if (x.size() == 4) return {x[0], x[1], x[2], x[3]};
  op.check(x.size() == 3, "\"{}\" must have rank 3 or 4, but is {}", op.input_name(i), x);
  const Expr count = head_count(op, attribute);
  return {x[0], count, x[1], op.divide(x[2], count, "the hidden size")};
}

Expr cached_length(OpContext& op, std::size_t i, const Heads& heads) {
  const Expr length = op.shape(i, 4)[2];
  op.expect_shape(i, {heads.batch, heads.count, length, heads.size});
  return length;
}

std::span<const OpRow> onnx_ops::attention() { return kAttentionRows; }

}  // namespace shapewright
