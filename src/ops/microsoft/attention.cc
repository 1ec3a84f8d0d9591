// ONNX Runtime's attention operators.

#include "ops/onnx/attention.h"

#include <array>

#include "ops/families.h"
#include "ops/onnx/quantization.h"
#include "ops/padding/attend.h"

namespace shapewright {
namespace {

using namespace padding;

struct Projection {
  Expr heads;
  Expr key_size;
  Expr value_hidden;
};

// Inputs 1 and 2 project a `width` wide input to query, key and value, side by side.
Projection merged_projection(OpContext& op, Expr width) {
  const Expr heads = head_count(op, "num_heads");
  const Expr columns = op.shape(1, 2)[1];
  op.expect_shape(1, {width, columns});
  op.expect_shape(2, {columns});
  const std::span<const std::int64_t> sizes = op.ints_attr("qkv_hidden_sizes");
  if (sizes.empty()) {
    const Expr hidden = op.divide(columns, 3, "the width of the weights");
    return {heads, op.divide(hidden, heads, "the hidden size"), hidden};
  }
  op.check(sizes.size() == 3 && sizes[0] == sizes[1] && sizes[0] >= 0 && sizes[2] >= 0,
           "qkv_hidden_sizes must hold three sizes, the first two equal");
  op.same(columns, Expr(sizes[0]) * 2 + sizes[2], "the weights' width and qkv_hidden_sizes");
  op.divide(sizes[2], heads, "the value's hidden size");
  return {heads, op.divide(sizes[0], heads, "the hidden size"), sizes[2]};
}

// `scores` is (batch, heads, queries, keys), and only its first two dims may be broadcast.
void expect_attention_bias(OpContext& op, std::size_t i, const Shape& scores) {
  if (!op.has_shape(i)) return;
  const Shape& bias = op.shape(i, 4);
  op.expect_shape(i, {bias[0], bias[1], scores[2], scores[3]});
  op.expect_broadcast_to(i, scores);
}

// A mask's rank tells its kind: positions, a flag for each key, or one for each query and key.
void expect_mask(OpContext& op, std::size_t i, const Shape& scores, bool may_broadcast) {
  if (!op.has_shape(i)) return;
  const Shape& mask = op.shape_of_min_rank(i, 1);
  const Expr batch = scores[0];
  constexpr std::string_view kMessage = "the mask is {}, which does not fit scores of {}";
  if (mask.size() == 1) {
    op.require(eq(mask[0], batch) || eq(mask[0], 2 * batch) || eq(mask[0], 3 * batch + 2), kMessage,
               mask, scores);
  } else if (mask.size() == 2) {
    const Condition is_one_column =
        may_broadcast && eq(mask[1], 1) && (eq(mask[0], batch) || eq(mask[0], 1));
    op.require((eq(mask[0], batch) && eq(mask[1], scores[3])) || is_one_column, kMessage, mask,
               scores);
  } else if (mask.size() == 3) {
    op.expect_shape(i, {batch, scores[2], scores[3]});
  } else {
    op.expect_shape(i, {batch, 1, mask[2], mask[2]});
    op.require(ge(mask[2], scores[3]), kMessage, mask, scores);
  }
}

struct SelfAttentionPorts {
  std::size_t mask;
  std::size_t past;
  std::size_t bias = SIZE_MAX;
  std::size_t past_length = SIZE_MAX;
};

void self_attention(OpContext& op, const SelfAttentionPorts& ports) {
  const Shape& x = op.shape(0, 3);
  const Projection projection = merged_projection(op, x[2]);
  Shape present{2, x[0], projection.heads, 0, projection.key_size};
  if (op.has(ports.past)) {
    present[3] = op.shape(ports.past, 5)[3];
    op.expect_shape(ports.past, present);
  }
  Expr total = present[3] + x[1];
  if (op.flag("past_present_share_buffer") && op.has(ports.past) && op.has(ports.past_length)) {
    total = op.scalar(ports.past_length) + x[1];
    op.require(le(total, present[3]), "{} tokens do not fit a cache of {}", total, present[3]);
  } else {
    present[3] = total;
  }
  const Shape scores{x[0], projection.heads, x[1], total};
  expect_mask(op, ports.mask, scores, true);
  expect_attention_bias(op, ports.bias, scores);
  op.set_shape(0, {x[0], x[1], projection.value_hidden});
  op.set_shape(1, std::move(present));
}

void infer_attention(OpContext& op) {
  self_attention(op, {.mask = 3, .past = 4, .bias = 5, .past_length = 6});
}

void infer_q_attention(OpContext& op) {
  expect_per_tensor(op, {3, 6});
  expect_per_channel(op, {4, 7}, op.shape(1, 2)[1]);
  self_attention(op, {.mask = 5, .past = 8});
}

void expect_one_token(OpContext& op) {
  const Expr length = op.shape(0, 3)[1];
  op.require(eq(length, 1), "it decodes one token at a time, but is given {}", length);
}

// The decoding kernels read masks and biases that are as long as the whole cache.
void infer_decoder_masked_self_attention(OpContext& op) {
  expect_one_token(op);
  const Shape& x = op.shape(0, 3);
  const Projection projection = merged_projection(op, x[2]);
  const Shape cache{2, x[0], projection.heads, op.shape(4, 5)[3], projection.key_size};
  op.expect_shape(4, cache);
  op.set_shape(0, {x[0], 1, projection.value_hidden});
  op.set_shape(1, cache);
}

struct Qkv {
  Heads query;
  Heads key;
  Heads value;
};

// Inputs 0 to 2 hold query, key and value apart, or packed into the first one or two.
Qkv multi_head_inputs(OpContext& op) {
  const Expr heads = head_count(op, "num_heads");
  const Shape& first = op.shape(0);
  if (!op.has(1) && first.size() == 5) {
    op.expect_shape(0, {first[0], first[1], heads, 3, first[4]});
    const Heads all{first[0], heads, first[1], first[4]};
    return {all, all, all};
  }
  op.shape(0, 3);
  Heads query = heads_of(op, 0, "num_heads");
  if (!op.has(1)) {
    query.size = op.divide(query.size, 3, "the packed head size");
    return {query, query, query};
  }
  Heads key = query;
  if (op.shape(1).size() == 5) {
    key.length = op.shape(1)[1];
    op.expect_shape(1, {key.batch, key.length, heads, 2, key.size});
    return {query, key, key};
  }
  key = heads_of(op, 1, "num_heads");
  op.shape(2, op.shape(1).size());
  const Heads value = heads_of(op, 2, "num_heads");
  for (const Heads& other : {key, value}) {
    op.same(query.batch, other.batch, "batch sizes");
    op.same(heads, other.count, "head counts");
  }
  op.same(query.size, key.size, "the head sizes of query and key");
  op.same(key.length, value.length, "the lengths of key and value");
  return {query, key, value};
}

// Sets the outputs, and gives the shape of the scores. The past key and value are at `past`, and
// their used length follows if they are buffers of a fixed size.
Shape multi_head_attention(OpContext& op, std::size_t bias, std::size_t past) {
  op.set_dtype(3, op.dtype(0));
  const auto [query, key, value] = multi_head_inputs(op);
  op.expect_shape(bias, {query.count * (2 * query.size + value.size)});
  Expr total = key.length;
  Expr kept = total;
  op.check(op.has(past) == op.has(past + 1), "past_key and past_value must be given together");
  if (op.has(past)) {
    const Expr keys = cached_length(op, past, key);
    const Expr cached = op.same(keys, cached_length(op, past + 1, value), "the caches' lengths");
    const bool is_buffer = op.has(past + 2);
    total = total + (is_buffer ? op.scalar(past + 2) : cached);
    kept = is_buffer ? cached : total;
    op.require(le(total, kept), "{} tokens do not fit a cache of {}", total, kept);
  }
  Shape scores{query.batch, query.count, query.length, total};
  op.set_shape(0, {query.batch, query.length, query.count * value.size});
  op.set_shape(1, {query.batch, query.count, kept, key.size});
  op.set_shape(2, {query.batch, query.count, kept, value.size});
  op.set_shape(3, scores);
  return scores;
}

void infer_multi_head_attention(OpContext& op) {
  const Shape scores = multi_head_attention(op, 3, 6);
  expect_mask(op, 4, scores, false);
  expect_attention_bias(op, 5, scores);
}

void infer_decoder_masked_multi_head_attention(OpContext& op) {
  expect_one_token(op);
  multi_head_attention(op, 10, 5);
}

// The key's dims, where fewer heads serve the query's, and all three may be packed in input 0.
Heads grouped_key(OpContext& op, const Shape& tokens, Expr width) {
  const Expr heads = head_count(op, "num_heads");
  const Expr groups = head_count(op, "kv_num_heads");
  op.divide(heads, groups, "the number of query heads");
  op.check(op.has(1) == op.has(2), "key and value must be given together");
  const Expr size = op.divide(width, op.has(1) ? heads : heads + 2 * groups, "the query's width");
  op.expect_shape(1, concat(tokens, {groups * size}));
  op.expect_shape(2, concat(tokens, {groups * size}));
  op.set_shape(0, concat(tokens, {heads * size}));
  return {tokens.front(), groups, tokens.back(), size};
}

void expect_rotary_tables(OpContext& op, std::size_t cos, Expr positions) {
  if (!op.has_shape(cos)) return;
  const Expr rows = op.shape(cos, 2)[0];
  op.require(le(positions, rows), "{} positions exceed the {} rows of \"{}\"", positions, rows,
             op.input_name(cos));
}

void infer_group_query_attention(OpContext& op) {
  const Shape& q = op.shape(0, 3);
  const Heads key = grouped_key(op, {q[0], q[1]}, q[2]);
  const Expr total = op.scalar(6);
  // A past that is longer than the total is a buffer, which is updated in place.
  Expr kept = total;
  op.check(op.has(3) == op.has(4), "past_key and past_value must be given together");
  if (op.has(3)) {
    const Expr keys = cached_length(op, 3, key);
    kept = max(total, op.same(keys, cached_length(op, 4, key), "the caches' lengths"));
  }
  op.require(ge(total, q[1]), "the total length, {}, is less than the query's, {}", total, q[1]);
  expect_rotary_tables(op, 7, total);
  expect_rotary_tables(op, 8, total);
  const Shape scores{q[0], op.int_attr("num_heads"), q[1], total};
  expect_attention_bias(op, 10, scores);
  op.expect_shape(11, {scores[1]});
  op.set_shape(1, {q[0], key.count, kept, key.size});
  op.set_shape(2, {q[0], key.count, kept, key.size});
  op.set_shape(3, scores);
}

void infer_sparse_attention(OpContext& op) {
  const Shape& q = op.shape(0, 3);
  const Heads key = grouped_key(op, {q[0], q[1]}, q[2]);
  const Expr keys = cached_length(op, 3, key);
  const Expr capacity = op.same(keys, cached_length(op, 4, key), "the caches' lengths");
  const Expr total = op.scalar(7);
  op.require(le(total, capacity), "{} tokens do not fit a cache of {}", total, capacity);
  op.expect_shape(8, {q[0]});
  op.set_shape(1, op.shape(3));
  op.set_shape(2, op.shape(4));
}

void infer_paged_attention(OpContext& op) {
  const Shape& q = op.shape(0, 2);
  const Heads key = grouped_key(op, {q[0]}, q[1]);
  const Shape& given = op.shape(3, 4);
  const Shape cache{given[0], given[1], key.count, key.size};
  op.expect_shape(3, cache);
  op.expect_shape(4, cache);
  const Expr batch = op.shape(7, 2)[0];
  op.expect_shape(5, {batch + 1});
  op.expect_shape(6, {batch});
  op.set_shape(1, cache);
  op.set_shape(2, cache);
}

void infer_longformer_attention(OpContext& op) {
  const Shape& x = op.shape(0, 3);
  op.divide(x[2], head_count(op, "num_heads"), "the hidden size");
  op.divide(x[1], 2 * Expr(op.int_attr("window")), "the sequence length");
  op.expect_shape(3, {x[0], x[1]});
  op.expect_shape(6, {x[0], x[1]});
  op.set_shape(0, x);
}

// A packed batch comes with each token's offset, and next to that the running sum of its lengths.
void expect_packing(OpContext& op, std::size_t offsets) {
  const Shape& padded = op.shape(offsets, 2);
  op.expect_shape(offsets + 1, {padded[0] + 1});
  expect_attention_bias(op, offsets + 2,
                        {padded[0], head_count(op, "num_heads"), padded[1], padded[1]});
}

void infer_packed_attention(OpContext& op) {
  const Shape& x = op.shape(0, 2);
  expect_packing(op, 3);
  op.set_shape(0, {x[0], merged_projection(op, x[1]).value_hidden});
}

void infer_packed_multi_head_attention(OpContext& op) {
  expect_packing(op, 4);
  const Expr heads = head_count(op, "num_heads");
  const Shape& q = op.shape(0, op.has(1) ? 2 : 4);
  if (!op.has(1)) {
    op.expect_shape(0, {q[0], heads, 3, q[3]});
    op.expect_shape(3, {3 * heads * q[3]});
    op.set_shape(0, {q[0], heads * q[3]});
    return;
  }
  const Shape y{q[0], op.shape(2, 2)[1]};
  op.divide(q[1], heads, "the hidden size");
  op.expect_shape(1, q);
  op.expect_shape(2, y);
  op.expect_shape(3, {2 * q[1] + y[1]});
  op.set_shape(0, y);
}

void infer_remove_padding(OpContext& op) {
  const Shape& x = op.shape(0, 3);
  op.expect_shape(1, {x[0]});
  op.set_shape(0, {op.data_dim("token_count", x[0] * x[1]), x[2]});
  op.set_shape(1, {x[0], x[1]});
  op.set_shape(2, {x[0] + 1});
  op.set_shape(3, {1});
}

void infer_restore_padding(OpContext& op) {
  op.set_shape(0, concat(op.shape(1, 2), {op.shape(0, 2)[1]}));
}

void infer_q_ordered_attention(OpContext& op) {
  const Shape& x = op.shape(0, 3);
  for (const std::size_t i : {5U, 6U, 7U}) op.expect_shape(i, {x[2], op.shape(i, 2)[1]});
  op.set_shape(0, {x[0], x[1], op.shape(7, 2)[1]});
}

constexpr std::size_t kNone = SIZE_MAX;

// Inputs `mask` and `bias` as expect_mask() and expect_attention_bias() read them.
State attend_with(Context& pad, Attention attention, std::size_t mask, std::size_t bias) {
  OpContext& op = pad.op;
  attention.closed = op.float_attr("mask_filter_value", -10000);
  if (op.flag("unidirectional"))
    attention.causal_offset = attention.scores()[kKey] - attention.scores()[kQuery];
  if (op.has(bias)) attention.add_bias(pad, over_scores(pad.input(bias)));
  const std::size_t rank = op.has(mask) ? op.shape(mask).size() : 0;
  if (rank == 1 && pad.equal(op.shape(mask)[0], attention.scores()[kBatch])) {
    attention.add_lengths(pad, pad.input(mask));
  } else if (rank == 2) {
    attention.add_mask(pad, {&pad.input(mask), {kBatch, kKey}});
  } else if (rank == 3) {
    attention.add_mask(pad, kept(pad.input(mask), 3));
  } else if (rank != 0) {
    doubt_values("has a kind of mask that is not followed");
  }
  return from_tokens(pad, attend(pad, std::move(attention)), pad.shape(0), 1);
}

void follow_self_attention(Context& pad, std::size_t mask, std::size_t past, std::size_t bias) {
  if (pad.op.has(past)) give_up("has a merged cache, which is not followed");
  const State x = varying(tokens(pad, pad.input(0), 1));
  if (pad.op.flag("do_rotary")) only_factor(x.axes[1]);
  pad.set(0, attend_with(pad, {x, x, x}, mask, bias));
}

void pad_attention(Context& pad) { follow_self_attention(pad, 3, 4, 5); }

void pad_q_attention(Context& pad) { follow_self_attention(pad, 5, 8, kNone); }

void pad_multi_head_attention(Context& pad) {
  OpContext& op = pad.op;
  if (op.has(8)) give_up("shares its cache's buffer, which is not followed");
  const auto given = [&](std::size_t i) {
    while (!op.has(i)) --i;
    return tokens(pad, pad.input(i), op.shape(i).size() == 4 ? 2 : 1);
  };
  Attention attention{given(0), given(1), given(2)};
  if (op.has(6)) {
    attention.key = after_cache(pad, tokens(pad, pad.input(6), 2), attention.key);
    attention.value = after_cache(pad, tokens(pad, pad.input(7), 2), attention.value);
  }
  for (const std::size_t i : {4U, 5U}) {
    if (op.has(i)) pad.input(i);
  }
  pad.attempt(0, [&] { return attend_with(pad, attention, 4, 5); });
  pad.attempt(1, [&] { return from_tokens(pad, attention.key, pad.shape(1), 2); });
  pad.attempt(2, [&] { return from_tokens(pad, attention.value, pad.shape(2), 2); });
}

// Where its tokens go in the cache follows from the data, so only the batch is followed.
void pad_group_query_attention(Context& pad) {
  const auto is_padded = [](const Axis& axis) { return !is_plain(axis); };
  for (const std::size_t i : {0U, 3U}) {
    if (pad.op.has(i) && std::ranges::any_of(std::span(pad.input(i).axes).subspan(1), is_padded))
      give_up("is followed only along the batch");
  }
  follow_letters(pad, "b~, b~, b~, b~, b~, b~, , , , b~, b~ -> b~, b~, b~");
}

Shape projecting(CostContext& op, std::size_t weights) {
  return times(2, op.inner(0, 0, 1), op.input(weights));
}

template <std::size_t Past>
Products cost_self_attention(CostContext& op) {
  const bool is_buffer = op.has(Past) && op.attribute("past_present_share_buffer") != 0;
  return {projecting(op, 1), attending(op, cached_keys(op, Past) + (is_buffer ? 0 : op.dim(0, 1)))};
}

template <std::size_t Past>
Products cost_multi_head_attention(CostContext& op) {
  if (op.has(Past) && op.has(Past + 2)) return {attending(op, cached_keys(op, Past))};
  const Expr keys = op.has(1) ? op.dim(1, op.input(1).size() == 4 ? 2 : 1) : op.dim(0, 1);
  return {attending(op, keys + cached_keys(op, Past))};
}

Products cost_group_query_attention(CostContext& op) {
  return {attending(op, op.dim(0, 1) + cached_keys(op, 3))};
}
Products cost_sparse_attention(CostContext& op) { return {attending(op, cached_keys(op, 3))}; }
Products cost_paged_attention(CostContext& op) {
  return {attending(op, op.dim(7, 1) * op.dim(3, 1))};
}
Products cost_packed_attention(CostContext& op) {
  return {projecting(op, 1), attending(op, op.dim(3, 1))};
}
Products cost_packed_multi_head_attention(CostContext& op) { return {attending(op, op.dim(4, 1))}; }

Products cost_longformer_attention(CostContext& op) {
  return {projecting(op, 1), attending(op, Expr(op.attribute("window")) * 2 + 1)};
}

Products cost_ordered_attention(CostContext& op) {
  return {projecting(op, 5), projecting(op, 6), projecting(op, 7), attending(op, op.dim(0, 1))};
}

constexpr auto kAttentionRows = std::to_array<OpRow>({
    {"Attention", 1,
     "input:T weights:T bias?:T mask_index?:int32 past?:T attention_bias?:T"
     " past_sequence_length?:int32 -> output:T present?:T",
     infer_attention, pad_attention, costing(cost_self_attention<4>)},
    {"QAttention", 1,
     "input:A weight:W bias:T input_scale:T weight_scale:T mask_index?:int32 input_zero_point?:A"
     " weight_zero_point?:W past?:T -> output:T present?:T",
     infer_q_attention, pad_q_attention, costing(cost_self_attention<8>)},
    {"QOrderedAttention", 1,
     "input:int8 scale_input scale_Q_gemm scale_K_gemm scale_V_gemm Q_weight K_weight V_weight"
     " parameters* -> output:int8",
     infer_q_ordered_attention, kNoRoles, costing(cost_ordered_attention)},
    {"DecoderMaskedSelfAttention", 1,
     "input:T weights:T bias:T mask_index?:int32 past:T attention_bias?:T"
     " past_sequence_length:int32 beam_width?:int32 cache_indirection?:int32"
     " -> output:T present:T",
     infer_decoder_masked_self_attention, kNoRoles, costing(cost_self_attention<4>)},
    {"MultiHeadAttention", 1,
     "query:T key?:T value?:T bias?:T key_padding_mask?:int32 attention_bias?:T past_key?:T"
     " past_value?:T past_sequence_length?:int32 cache_indirection?:int32"
     " -> output:T present_key?:T present_value?:T qk?",
     infer_multi_head_attention, pad_multi_head_attention, costing(cost_multi_head_attention<6>)},
    {"DecoderMaskedMultiHeadAttention", 1,
     "query:T key?:T value?:T mask_index?:int32 attention_bias?:T past_key?:T past_value?:T"
     " past_sequence_length?:int32 beam_width?:int32 cache_indirection?:int32 bias?:T"
     " -> output:T present_key?:T present_value?:T qk?",
     infer_decoder_masked_multi_head_attention, kNoRoles, costing(cost_multi_head_attention<5>)},
    {"GroupQueryAttention", 1,
     "query:T key?:T value?:T past_key?:T past_value?:T seqlens_k:int32"
     " total_sequence_length:int32 cos_cache?:T sin_cache?:T position_ids?:int64"
     " attention_bias?:T head_sink?:T -> output:T present_key:T present_value:T output_qk?:T",
     infer_group_query_attention, pad_group_query_attention, costing(cost_group_query_attention)},
    {"SparseAttention", 1,
     "query:T key?:T value?:T past_key:T past_value:T block_row_indices:int32"
     " block_col_indices:int32 total_sequence_length:int32 key_total_sequence_lengths:int32"
     " cos_cache?:T sin_cache?:T -> output:T present_key:T present_value:T",
     infer_sparse_attention, kNoRoles, costing(cost_sparse_attention)},
    {"PagedAttention", 1,
     "query:T key?:T value?:T key_cache:T value_cache:T cumulative_sequence_length:int32"
     " past_seqlens:int32 block_table:int32 cos_cache?:T sin_cache?:T"
     " -> output:T key_cache_out?:T value_cache_out?:T",
     infer_paged_attention, kNoRoles, costing(cost_paged_attention)},
    {"LongformerAttention", 1,
     "input:T weight:T bias:T mask:T global_weight:T global_bias:T global:int32 -> output:T",
     infer_longformer_attention, kNoRoles, costing(cost_longformer_attention)},
    {"PackedAttention", 1,
     "input:T weights:T bias:T token_offset:int32 cumulative_sequence_length:int32"
     " attention_bias?:T -> output:T",
     infer_packed_attention, kNoRoles, costing(cost_packed_attention)},
    {"PackedMultiHeadAttention", 1,
     "query:T key?:T value?:T bias?:T token_offset:int32 cumulative_sequence_length:int32"
     " attention_bias?:T -> output:T",
     infer_packed_multi_head_attention, kNoRoles, costing(cost_packed_multi_head_attention)},
    {"RemovePadding", 1,
     "input:T sequence_token_count:int32"
     " -> output:T token_offset:int32 cumulated_seq_len:int32 max_seq_len:int32",
     infer_remove_padding, kNoRoles, kComputes},
    {"RestorePadding", 1, "input:T token_offset:int32 -> output:T", infer_restore_padding, kNoRoles,
     kComputes},
});

}  // namespace

std::span<const OpRow> microsoft_ops::attention() { return kAttentionRows; }

}  // namespace shapewright
