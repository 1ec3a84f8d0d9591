// Operators on strings and tokens.

#include <algorithm>
#include <array>

#include "ops/families.h"

namespace shapewright {
namespace {

void infer_string_concat(OpContext& op) { op.set_shape(0, op.broadcast(op.shape(0), op.shape(1))); }

void infer_string_split(OpContext& op) {
  const std::int64_t splits = op.int_attr("maxsplit", -1);
  const std::optional<Expr> bound = splits < 0 ? std::nullopt : std::optional(Expr(splits) + 1);
  op.set_shape(1, op.shape(0));
  op.set_shape(0, concat(op.shape(0), {op.data_dim("substrings", bound)}));
}

// The text operators take one row or a matrix of rows.
const Shape& rows(OpContext& op) {
  const Shape& x = op.shape_of_min_rank(0, 1);
  op.check(x.size() <= 2, "\"{}\" must have rank 1 or 2, but is {}", op.input_name(0), x);
  return x;
}

void infer_string_normalizer(OpContext& op) {
  Shape y = rows(op);
  if (y.size() == 2) y[0] = op.same(y[0], 1, "the number of rows and 1");
  // When no word is left, one empty string stands in.
  y.back() = max(y.back(), 1);
  const Attribute* stopwords = op.attribute("stopwords", Attribute::Kind::kStrings);
  if (stopwords != nullptr && !stopwords->strings.empty()) {
    y.back() = op.data_dim("kept_words", y.back(), 1);
  }
  op.set_shape(0, std::move(y));
}

void infer_tf_idf_vectorizer(OpContext& op) {
  const std::span<const std::int64_t> indexes = op.ints_attr("ngram_indexes");
  op.check(!indexes.empty() && std::ranges::min(indexes) >= 0,
           "ngram_indexes must hold positions in the output");
  Shape y = rows(op);
  y.back() = Expr(std::ranges::max(indexes)) + 1;
  op.set_shape(0, std::move(y));
}

constexpr auto kTextRows = std::to_array<OpRow>({
    {"StringConcat", 20, "X:string Y:string -> Z:string", infer_string_concat, kNoRoles, kComputes},
    {"StringSplit", 20, "X:string -> Y:string Z:int64", infer_string_split, kNoRoles, kComputes},
    {"StringNormalizer", 10, "X:string -> Y:string", infer_string_normalizer, kNoRoles, kComputes},
    {"RegexFullMatch", 20, "X:string -> Y:bool", same_shape, kNoRoles, kComputes},
    {"TfIdfVectorizer", 9, "X -> Y:float32", infer_tf_idf_vectorizer, kNoRoles, kComputes},
});

}  // namespace

std::span<const OpRow> onnx_ops::text() { return kTextRows; }

}  // namespace shapewright
