#include <algorithm>
#include <cmath>
#include <limits>

#include "tensor/dtype.h"
#include "transform/decompose.h"

// Attention and rotary embeddings. Inside, tensors are [batch, heads, positions, head size].

namespace shapewright::transform {
namespace {

constexpr std::int64_t kMostHeads = 1 << 16;

std::int64_t fixed(std::optional<std::int64_t> size, std::string_view what) {
  need(size > 0, "its " + std::string(what) + " is not a fixed number");
  return *size;
}

std::int64_t head_size(std::optional<std::int64_t> width, std::int64_t heads) {
  need(heads >= 1 && fixed(width, "width") % heads == 0, "its heads do not divide its width");
  return *width / heads;
}

Term split_heads(Patch& p, Term x, std::int64_t heads, std::optional<std::int64_t> width) {
  return p.transpose(p.reshape(x, {0, 0, heads, head_size(width, heads)}), {0, 2, 1, 3});
}

Term merge_heads(Patch& p, Term x) { return p.reshape(p.transpose(x, {0, 2, 1, 3}), {0, 0, -1}); }

// Not minus infinity, which would turn a row that is masked throughout into NaNs.
double lowest(DType dtype) {
  return dtype == DType::kBfloat16 ? -0x1.fep127 : std::numeric_limits<float>::lowest();
}

Term bias_where(Patch& p, Term is_masked, Term scores, double value) {
  return p.op("Where", {is_masked, p.like(scores, value), p.like(scores, 0)});
}

// In place of the score: added to it, or to another mask, the lowest number would overflow.
Term hide(Patch& p, Term is_masked, Term scores) {
  return p.op("Where", {is_masked, p.like(scores, lowest(scores.dtype)), scores});
}

Term scores_of(Patch& p, Term q, Term k, std::int64_t size) {
  const float given = p.real("scale", 0);
  const double scale = given != 0 ? given : 1 / std::sqrt(static_cast<double>(size));
  // Scaling first keeps the product small, for a chip that runs it in float16.
  return p.op("MatMul", {q * scale, p.transpose(k, {0, 1, 3, 2})});
}

// A query sees the past, and the keys up to its own position. In ONNX Runtime's own operators the
// last query sees them all, which matters where keys outnumber queries.
Term mask_future(Patch& p, Term scores, Term past_length, bool last_sees_all = false) {
  const Term count = p.size_term(scores, 2);
  Term rows = p.range(count);
  if (last_sees_all)
    rows = p.op("Where", {p.op("Equal", {rows, count + -1}), p.size_term(scores, 3), rows});
  if (past_length) rows = rows + past_length;
  const Term ahead = p.op("Greater", {p.range(p.size_term(scores, 3)), p.unsqueeze(rows, {1})});
  return hide(p, ahead, scores);
}

// `ends` has one length for each sequence of the batch.
Term beyond(Patch& p, Term scores, Term ends) {
  const Term limits = p.reshape(p.cast(ends, DType::kInt64), {-1, 1, 1, 1});
  return p.op("Not", {p.op("Less", {p.range(p.size_term(scores, 3)), limits})});
}

Term softmax(Patch& p, Term scores) { return p.op("Softmax", {scores}, {{"axis", 3}}); }

Term standard_mask(Patch& p, Term scores) {
  const Term mask = p.in(3);
  const double low = lowest(p.dtype(scores));
  const bool is_bool = p.dtype(mask) == DType::kBool;
  const std::optional<Expr> keys = p.dim(p.in(1), -2);
  const std::optional<Expr> past = p.has(4) ? p.dim(p.in(4), 2) : Expr(0);
  if (p.opset < 24 || (keys && past && p.dim(mask, -1) == *keys + *past))
    return is_bool ? hide(p, p.op("Not", {mask}), scores) : scores + p.cast(mask, scores.dtype);
  // From opset 24, the keys beyond a short mask are masked.
  const Term zeros = p.ints(Ints(static_cast<std::size_t>(2 * p.rank(mask) - 1), 0));
  const Term total = p.size_term(scores, 3);
  const Term pads = p.concat({zeros, total - p.size_term(mask, -1)}, 0);
  const Term numbers = p.cast(mask, scores.dtype);
  const Term full = p.op("Pad", {numbers, pads, p.like(numbers, is_bool ? 0 : low)});
  return is_bool ? hide(p, p.op("Equal", {full, p.like(full, 0)}), scores) : scores + full;
}

void decompose_standard(Patch& p) {
  p.widen();
  Term q = p.in(0);
  Term k = p.in(1);
  Term v = p.in(2);
  const bool is_flat = p.rank(q) == 3;
  const std::int64_t heads = fixed(is_flat ? p.integer("q_num_heads") : p.size(q, 1), "head count");
  const std::int64_t kv = fixed(is_flat ? p.integer("kv_num_heads") : p.size(k, 1), "head count");
  const std::int64_t size = head_size(p.size(q, -1), is_flat ? heads : 1);
  need(heads % kv == 0 && heads <= kMostHeads, "its key heads do not divide its query heads");
  if (is_flat) {
    q = split_heads(p, q, heads, p.size(q, 2));
    k = split_heads(p, k, kv, p.size(k, 2));
    v = split_heads(p, v, kv, p.size(v, 2));
  }
  if (p.has(4)) k = p.concat({p.in(4), k}, 2);
  if (p.has(5)) v = p.concat({p.in(5), v}, 2);
  p.give(1, k);
  p.give(2, v);
  if (heads != kv) {
    Ints owners;
    for (std::int64_t head = 0; head < heads; ++head) owners.push_back(head / (heads / kv));
    k = p.op("Gather", {k, p.ints(owners)}, {{"axis", 1}});
    v = p.op("Gather", {v, p.ints(owners)}, {{"axis", 1}});
  }

  const bool is_causal = p.integer("is_causal") != 0;
  const float cap = p.real("softcap", 0);
  const std::int64_t shown = p.integer("qk_matmul_output_mode");
  need(cap <= 0 || !(is_causal || p.has(3) || p.has(6)),
       "runtimes disagree on whether softcap comes before the mask");
  need(!p.wants(3) || shown == 3 || (shown == 0 && cap <= 0),
       "runtimes disagree on what this qk_matmul_output_mode gives");
  need(!is_causal || !p.has(6), "runtimes disagree on is_causal with nonpad_kv_seqlen");
  need(!is_causal || p.size(p.in(0), -2) != 1 || p.size(p.in(1), -2).value_or(1) == 1,
       "runtimes disagree on is_causal with one query and several new keys");
  Term scores = scores_of(p, q, k, size);
  if (shown == 0) p.give(3, scores);
  if (cap > 0) scores = p.op("Tanh", {scores / cap}) * cap;
  if (p.has(3)) scores = standard_mask(p, scores);
  if (p.has(6)) scores = hide(p, beyond(p, scores, p.in(6)), scores);
  if (is_causal) scores = mask_future(p, scores, p.has(4) ? p.size_term(p.in(4), 2) : Term());
  const std::int64_t precision = p.integer("softmax_precision");
  if (precision != 0 && dtype_from_onnx(precision) != DType::kFloat16)
    scores = p.cast(scores, dtype_from_onnx(precision));
  const Term weights = p.cast(softmax(p, scores), q.dtype);
  if (shown == 3) p.give(3, weights);
  const Term y = p.op("MatMul", {weights, v});
  p.give(0, is_flat ? merge_heads(p, y) : y);
}

// ONNX Runtime's masks: lengths, ends and then starts, or 0 at each masked key.
Term masked_keys(Patch& p, Term mask, Term scores) {
  const std::int64_t rank = p.rank(mask);
  need(rank >= 1 && rank <= 3, "its mask is of a kind that is not decomposed");
  if (rank > 1) {
    return p.unsqueeze(p.op("Less", {mask, p.like(mask, 1)}), rank == 2 ? Ints{1, 2} : Ints{1});
  }
  const std::optional<Expr> batch = p.dim(p.in(0), 0);
  if (batch && p.dim(mask, 0) == batch) return beyond(p, scores, mask);
  need(batch && p.dim(mask, 0) == *batch * 2, "the length of its mask does not tell its kind");
  const Term halves = p.reshape(mask, {2, -1});
  const Term before = p.op("Not", {beyond(p, scores, p.slice(halves, 0, 1, 2))});
  return p.op("Or", {before, beyond(p, scores, p.slice(halves, 0, 0, 1))});
}

Term attend(Patch& p, Term scores, Term v, Term mask, Term past_length, bool is_cross = false) {
  if (p.has(5)) scores = scores + p.in(5);
  if (mask) {
    const double filter =
        std::max<double>(p.real("mask_filter_value", -10000), lowest(scores.dtype));
    scores = scores + bias_where(p, masked_keys(p, mask, scores), scores, filter);
  }
  if (p.integer("unidirectional") != 0) scores = mask_future(p, scores, past_length, is_cross);
  return merge_heads(p, p.op("MatMul", {softmax(p, scores), v}));
}

void decompose_packed(Patch& p) {
  p.widen();
  need(p.integer("do_rotary") == 0, "it has do_rotary=1");
  need(p.integer("past_present_share_buffer") == 0, "its past and present share a buffer");
  const std::int64_t heads = p.integer("num_heads");
  Ints widths = p.list("qkv_hidden_sizes");
  if (widths.size() != 3) widths.assign(3, fixed(p.size(p.in(1), 1), "width") / 3);
  std::int64_t start = 0;
  // Slices of the weights are constants, which ATC folds.
  const auto project = [&](std::int64_t width) {
    const std::int64_t end = checked_add(start, width);
    Term x = p.op("MatMul", {p.in(0), p.slice(p.in(1), 1, start, end)});
    if (p.has(2)) x = x + p.slice(p.in(2), 0, start, end);
    start = end;
    return split_heads(p, x, heads, width);
  };
  const Term q = project(widths[0]);
  Term k = project(widths[1]);
  Term v = project(widths[2]);
  if (p.has(4)) {
    k = p.concat({p.op("Gather", {p.in(4), p.index(0)}), k}, 2);
    v = p.concat({p.op("Gather", {p.in(4), p.index(1)}), v}, 2);
  }
  if (p.wants(1)) p.give(1, p.concat({p.unsqueeze(k, {0}), p.unsqueeze(v, {0})}, 0));
  const Term scores = scores_of(p, q, k, head_size(widths[0], heads));
  p.give(0, attend(p, scores, v, p.optional(3), p.has(4) ? p.size_term(p.in(4), 3) : Term()));
}

void decompose_multi_head(Patch& p) {
  p.widen();
  need(p.has(1) && p.has(2) && p.rank(p.in(0)) == 3, "its inputs are packed");
  need(!p.has(8) && !p.has(9), "its past and present share a buffer");
  const std::int64_t heads = p.integer("num_heads");
  std::int64_t start = 0;
  const auto prepare = [&](Term x) {
    // Cached keys and values already have their bias.
    if (p.rank(x) == 4) return x;
    const std::int64_t width = fixed(p.size(x, 2), "width");
    const std::int64_t end = checked_add(start, width);
    if (p.has(3)) x = x + p.slice(p.in(3), 0, start, end);
    start = end;
    return split_heads(p, x, heads, width);
  };
  const Term q = prepare(p.in(0));
  Term k = prepare(p.in(1));
  Term v = prepare(p.in(2));
  if (p.has(6)) k = p.concat({p.in(6), k}, 2);
  if (p.has(7)) v = p.concat({p.in(7), v}, 2);
  p.give(1, k);
  p.give(2, v);
  const Term scores = scores_of(p, q, k, head_size(p.size(p.in(0), 2), heads));
  const std::optional<Expr> queries = p.dim(p.in(0), 1);
  const bool is_cross = !queries || queries != p.dim(p.in(1), -2);
  const Term past_length = p.has(6) ? p.size_term(p.in(6), 2) : Term();
  p.give(0, attend(p, scores, v, p.optional(4), past_length, is_cross));
}

// `cos` and `sin` are [batch, positions, angles].
void rotate(Patch& p, Term cos, Term sin, std::int64_t size) {
  Term x = p.in(0);
  const bool is_flat = p.rank(x) == 3;
  const std::int64_t given = p.integer("rotary_embedding_dim");
  const std::int64_t turned = given > 0 ? given : size;
  need(turned <= size && turned % 2 == 0, "it turns an odd or too large part of each head");
  if (is_flat) x = p.reshape(x, {0, 0, -1, size});
  const std::int64_t half = turned / 2;
  cos = p.unsqueeze(p.slice(cos, 2, 0, half), {is_flat ? 2 : 1});
  sin = p.unsqueeze(p.slice(sin, 2, 0, half), {is_flat ? 2 : 1});
  const bool interleaves = p.integer("interleaved") != 0;
  const Term a = interleaves ? p.slice(x, 3, 0, turned, 2) : p.slice(x, 3, 0, half);
  const Term b = interleaves ? p.slice(x, 3, 1, turned, 2) : p.slice(x, 3, half, turned);
  std::vector<Term> parts{p.op("Sub", {a * cos, b * sin}), p.op("Add", {a * sin, b * cos})};
  if (interleaves) {
    const Term pairs = p.concat({p.unsqueeze(parts[0], {4}), p.unsqueeze(parts[1], {4})}, 4);
    parts = {p.reshape(pairs, {0, 0, 0, turned})};
  }
  if (turned < size) parts.push_back(p.slice(x, 3, turned, size));
  const Term y = p.concat(parts, 3);
  p.give(0, is_flat ? p.reshape(y, {0, 0, -1}) : y);
}

void decompose_rotary(Patch& p) {
  p.widen();
  const Term x = p.in(0);
  const std::int64_t size = head_size(p.size(x, -1), p.rank(x) == 3 ? p.integer("num_heads") : 1);
  const auto angles = [&](Term cache) {
    return p.has(3) ? p.op("Gather", {cache, p.in(3)}) : cache;
  };
  const Term cos = angles(p.in(1));
  rotate(p, cos, angles(p.in(2)), size);
}

void decompose_microsoft_rotary(Patch& p) {
  need(p.integer("is_packed_batching") == 0 && p.real("scale", 1) == 1,
       "it is scaled or has a packed batch");
  const Term x = p.in(0);
  const std::int64_t heads = p.rank(x) == 3 ? p.integer("num_heads") : 1;
  const std::int64_t size = heads > 0 ? head_size(p.size(x, -1), heads)
                                      : checked_mul(2, fixed(p.size(p.in(2), 1), "cache width"));
  Term positions = p.in(1);
  p.widen();
  // A single number is the position of the first token.
  if (p.rank(positions) < 2) positions = p.unsqueeze(p.range(p.size_term(x, -2)) + positions, {0});
  const Term cos = p.op("Gather", {p.in(2), positions});
  rotate(p, cos, p.op("Gather", {p.in(3), positions}), size);
}

constexpr Decomposition kAttentionRows[] = {
    {"", "Attention", decompose_standard},
    {"", "RotaryEmbedding", decompose_rotary},
    {kMicrosoft, "Attention", decompose_packed},
    {kMicrosoft, "MultiHeadAttention", decompose_multi_head},
    {kMicrosoft, "RotaryEmbedding", decompose_microsoft_rotary},
};

}  // namespace

std::span<const Decomposition> attention_decompositions() { return kAttentionRows; }

}  // namespace shapewright::transform
