// ONNX Runtime's operators that embed tokens and their positions.

#include <array>

#include "ops/families.h"
#include "ops/index_pattern.h"
#include "ops/onnx/attention.h"
#include "ops/padding/contents.h"
#include "ops/padding/reduce.h"

namespace shapewright {
namespace {

using namespace padding;

// The ports that the float and the quantised operator share.
void embed_tokens(OpContext& op, bool has_position_ids) {
  const Shape& ids = op.shape(0, 2);
  const Expr hidden = op.shape(2, 2)[1];
  op.expect_shape(1, ids);
  op.expect_shape(7, ids);
  for (const std::size_t table : {3U, 4U}) {
    if (op.has(table)) op.expect_shape(table, {op.shape(table, 2)[0], hidden});
  }
  op.expect_shape(5, {hidden});
  op.expect_shape(6, {hidden});
  const Expr positions = op.shape(3, 2)[0];
  if (has_position_ids) {
    op.expect_shape(8, {op.shape(8, 2)[0], ids[1]});
    op.expect_broadcast_to(8, ids);
    require_indices_within(op, 8, 0, positions);
  } else {
    op.require(eq(ids[0], 0) || le(ids[1], positions),
               "{} tokens exceed the {} rows of the position table", ids[1], positions);
  }
  op.set_shape(0, {ids[0], ids[1], hidden});
  op.set_shape(1, {ids[0]});
  op.set_shape(2, {ids[0], ids[1], hidden});
}

void infer_embed_layer_normalization(OpContext& op) { embed_tokens(op, op.has(8)); }

void infer_q_embed_layer_normalization(OpContext& op) { embed_tokens(op, false); }

void infer_rotary_embedding(OpContext& op) {
  const Shape& x = op.shape_of_min_rank(0, 3);
  op.check(x.size() <= 4, "\"{}\" must have rank 3 or 4, but is {}", op.input_name(0), x);
  const Expr length = x[x.size() - 2];
  const Shape& table = op.shape(2, 2);
  op.expect_shape(3, table);
  if (x.size() == 3 && op.int_attr("rotary_embedding_dim", 0) == 0) {
    op.divide(x[2], 2 * table[1], "the hidden size");
  }
  if (!op.flag("is_packed_batching")) {
    op.require(le(length, table[0]), "{} tokens exceed the {} rows of \"{}\"", length, table[0],
               op.input_name(2));
  }
  // A single position is that of the first token.
  if (op.has_shape(1) && op.shape(1).size() == 2) op.expect_shape(1, {x[0], length});
  require_indices_within(op, 1, 0, table[0]);
  op.set_shape(0, x);
}

void infer_gemma_rotary_embedding(OpContext& op) {
  const Shape& q = op.shape(1, 4);
  op.expect_shape(0, {q[0], q[2], q[3]});
  for (const std::size_t i : {2U, 3U, 4U}) op.expect_shape(i, q);
  op.set_shape(0, q);
  op.set_shape(1, q);
}

void infer_relative_position_bias(OpContext& op) {
  const Expr queries = op.scalar(1);
  const Expr keys = op.scalar(2);
  op.require(ge(queries, 0) && ge(keys, 0), "the lengths are {} and {}", queries, keys);
  op.set_shape(0, {1, op.shape(0, 2)[1], queries, keys});
}

void infer_gated_relative_position_bias(OpContext& op) {
  const Expr heads = head_count(op, "num_heads");
  const Shape& query = op.shape(0, op.has(6) ? 2 : 3);
  const Shape& tokens = op.has(6) ? op.shape(6, 2) : query;
  const Expr gates = op.shape(3, 2)[1];
  op.expect_shape(1, {query.back()});
  op.expect_shape(2, {1, heads, tokens[1], tokens[1]});
  op.expect_shape(3, {op.divide(query.back(), heads, "the hidden size"), gates});
  op.expect_shape(4, {gates});
  op.expect_shape(5, {1, heads, 1, 1});
  op.set_shape(0, {tokens[0], heads, tokens[1], tokens[1]});
}

// The second output counts the ones in each row of the mask.
void pad_embed_layer_normalization(Context& pad) {
  if (!pad.op.has(8)) only_factor(pad.input(0).axes.at(1));
  follow_letters(pad, "bs, bs, , , , , , , bs -> bs_, , bs_");
  if (pad.op.has(7)) pad.input(7);
  pad.attempt(1, [&] {
    if (!pad.op.has(7)) return flat(pad.runs, pad.shape(1), Bounds::of(0));
    const State& mask = pad.input(7);
    State lengths = reduce(pad, mask, {false, true}, Reduction::kNorm);
    lengths.term = term::fold(TermOp::kSum, 1, term::size(mask.shape().at(1)),
                              term::make(TermOp::kEqual, {value_of(mask), term::number(1)}));
    return lengths;
  });
}

// The positions are one for each token, or a single one to count from.
void pad_rotary_embedding(Context& pad) {
  if (pad.op.flag("is_packed_batching")) give_up("has a packed batch, which is not followed");
  const std::string x = pad.op.shape(0).size() == 4 ? "b_s_" : "bs_";
  // With one offset for all, a token's place in the axis is its position.
  if (pad.op.shape(1).size() != 2) only_factor(pad.input(0).axes.at(x.find('s')));
  follow_letters(pad, x + (pad.op.shape(1).size() == 2 ? ", bs -> " : " -> ") + x);
}

constexpr auto kEmbeddingRows = std::to_array<OpRow>({
    {"EmbedLayerNormalization", 1,
     "input_ids:int32 segment_ids?:int32 word_embedding:T position_embedding:T"
     " segment_embedding?:T gamma:T beta:T mask?:int32 position_ids?:int32"
     " -> output:T mask_index?:int32 embedding_sum?:T",
     infer_embed_layer_normalization, pad_embed_layer_normalization, kComputes},
    {"QEmbedLayerNormalization", 1,
     "input_ids:int32 segment_ids?:int32 word_embedding:Q position_embedding:Q"
     " segment_embedding?:Q gamma:Q beta:Q mask?:int32 scales_and_zero_points*"
     " -> output:float32 mask_index:int32",
     infer_q_embed_layer_normalization, kNoRoles, kComputes},
    {"RotaryEmbedding", 1, "input:T position_ids:int64 cos_cache:T sin_cache:T -> output:T",
     infer_rotary_embedding, pad_rotary_embedding, kComputes},
    {"GemmaRotaryEmbedding", 1, "emb q:T q_rot:T k:T k_rot:T -> output1:T output2:T",
     infer_gemma_rotary_embedding, kNoRoles, kComputes},
    {"RelativePositionBias", 1, "bias_table:T query_length:int64 key_length:int64 -> output:T",
     infer_relative_position_bias, kNoRoles, kComputes},
    {"GatedRelativePositionBias", 1,
     "query_layer:T query_bias:T rel_pos:T weight:T bias:T eco_a:T token_offset?:int32"
     " -> output:T",
     infer_gated_relative_position_bias, kNoRoles, kComputes},
});

}  // namespace

std::span<const OpRow> microsoft_ops::embedding() { return kEmbeddingRows; }

}  // namespace shapewright
