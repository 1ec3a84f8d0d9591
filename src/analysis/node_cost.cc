#include "analysis/node_cost.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "base/text.h"

namespace shapewright {
namespace {

/// A node's shapes and attributes. A missing shape or dim reads as 1, and spoils the count.
class Costed {
 public:
  Costed(const Analysis& analysis, const Node& node) : analysis_(analysis), node_(node) {}

  const Node& node() const { return node_; }
  bool is_spoiled() const { return is_spoiled_; }
  bool has(std::size_t i) const { return i < node_.inputs.size() && node_.inputs[i] != kNoValue; }
  const Shape& input(std::size_t i) { return shape(has(i) ? node_.inputs[i] : kNoValue); }

  /// The first output that is wanted.
  const Shape& output() {
    const auto id = std::ranges::find_if(node_.outputs, [](ValueId v) { return v != kNoValue; });
    return shape(id != node_.outputs.end() ? *id : kNoValue);
  }

  /// A negative axis counts from the end.
  Expr dim(std::size_t i, std::int64_t axis) {
    const Shape& dims = input(i);
    if (axis < 0) axis += std::ssize(dims);
    if (axis >= 0 && axis < std::ssize(dims)) return dims[static_cast<std::size_t>(axis)];
    is_spoiled_ = true;
    return 1;
  }

  /// The input's dims without some at each end.
  Shape inner(std::size_t i, std::ptrdiff_t front, std::ptrdiff_t back) {
    const Shape& dims = input(i);
    return front + back < std::ssize(dims) ? Shape(dims.begin() + front, dims.end() - back)
                                           : Shape();
  }

  std::int64_t attribute(std::string_view name, std::int64_t fallback = 0) const {
    const Attribute* found = node_.attribute(name);
    return found != nullptr ? found->integer : fallback;
  }

 private:
  const Shape& shape(ValueId id) {
    if (id != kNoValue && analysis_.value(id).shape) return *analysis_.value(id).shape;
    is_spoiled_ = true;
    return none_;
  }

  const Analysis& analysis_;
  const Node& node_;
  Shape none_;
  bool is_spoiled_ = false;
};

Shape times(Expr coefficient, const Shape& a, const Shape& b) {
  Shape product{coefficient};
  product.insert(product.end(), a.begin(), a.end());
  product.insert(product.end(), b.begin(), b.end());
  return product;
}

Products nothing(Costed&) { return {}; }
Products per_output(Costed& op) { return {op.output()}; }
Products per_input(Costed& op) { return {op.input(0)}; }

template <std::size_t Filter>
Products convolution(Costed& op) {
  return {times(2, op.output(), op.inner(Filter, 1, 0))};
}

Products transposed_convolution(Costed& op) { return {times(2, op.input(0), op.inner(1, 1, 0))}; }

Products pooling(Costed& op) {
  const Attribute* window = op.node().attribute("kernel_shape");
  if (window == nullptr) return per_input(op);
  return {times(1, op.output(), Shape(window->ints.begin(), window->ints.end()))};
}

Products matrix_product(Costed& op) {
  std::int64_t summed_axis = -1;
  if (op.attribute("transA") != 0 && op.input(0).size() > 1)
    summed_axis = op.attribute("transBatchA") != 0 ? 0 : -2;
  return {times(2, op.output(), {op.dim(0, summed_axis)})};
}

// The dims that each letter stands for; the dot stands for all those under "...".
std::map<char, Shape> einsum_dims(Costed& op, std::span<const std::string_view> terms) {
  std::map<char, Shape> dims;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const std::ptrdiff_t spare = std::ssize(op.input(i)) - std::ssize(terms[i]);
    std::ptrdiff_t axis = 0;
    for (const char label : terms[i]) {
      const std::ptrdiff_t count = label == '.' ? spare + 1 : 1;
      const Shape own =
          op.inner(i, axis, std::max<std::ptrdiff_t>(std::ssize(op.input(i)) - axis - count, 0));
      Shape& shared = dims[label];
      if (own.size() > shared.size()) shared.insert(shared.begin(), own.size() - shared.size(), 1);
      for (std::size_t k = 1; k <= own.size(); ++k) {
        if (shared[shared.size() - k] == 1) shared[shared.size() - k] = own[own.size() - k];
      }
      axis += std::max<std::ptrdiff_t>(count, 0);
    }
  }
  return dims;
}

// Operands are joined in pairs from the left, and a letter is summed out once nothing needs it.
Products einsum(Costed& op) {
  const Attribute* given = op.node().attribute("equation");
  std::string equation(given != nullptr ? given->string : "");
  std::erase(equation, ' ');
  for (std::size_t at = 0; (at = equation.find("...")) != std::string::npos;) equation.erase(at, 2);
  const std::size_t arrow = std::min(equation.find("->"), equation.size());
  const std::vector<std::string_view> terms =
      split(std::string_view(equation).substr(0, arrow), ',');
  if (terms.size() < 2) return per_input(op);
  std::map<char, Shape> dims = einsum_dims(op, terms);

  Products products;
  std::set<char> held(terms[0].begin(), terms[0].end());
  std::size_t end = terms[0].size();
  for (const std::string_view term : std::span(terms).subspan(1)) {
    held.insert(term.begin(), term.end());
    Shape& product = products.emplace_back(1, 2);
    for (const char label : held)
      product.insert(product.end(), dims[label].begin(), dims[label].end());
    end += term.size() + 1;
    std::erase_if(held, [&](char label) {
      const bool is_implied =
          arrow == equation.size() && (label == '.' || std::ranges::count(equation, label) == 1);
      return !is_implied && equation.find(label, end) == std::string::npos;
    });
  }
  return products;
}

// Every step of every sequence meets all of W and R.
Products recurrent(Costed& op) {
  const Shape steps = op.inner(0, 0, 1);
  return {times(2, steps, op.input(1)), times(2, steps, op.input(2))};
}

// Two products, queries by keys and scores by values. A causal mask is taken to save nothing.
Shape attending(Costed& op, Expr keys) { return times(4, op.output(), {keys}); }

Shape projecting(Costed& op, std::size_t weights) {
  return times(2, op.inner(0, 0, 1), op.input(weights));
}

Expr cached(Costed& op, std::size_t past) { return op.has(past) ? op.dim(past, -2) : 0; }

Products onnx_attention(Costed& op) {
  const Expr keys = op.dim(1, -2) + cached(op, 4);
  return {times(2, op.input(0), {keys}), times(2, op.output(), {keys})};
}

template <std::size_t Past>
Products self_attention(Costed& op) {
  const bool is_buffer = op.has(Past) && op.attribute("past_present_share_buffer") != 0;
  return {projecting(op, 1), attending(op, cached(op, Past) + (is_buffer ? 0 : op.dim(0, 1)))};
}

template <std::size_t Past>
Products multi_head_attention(Costed& op) {
  if (op.has(Past) && op.has(Past + 2)) return {attending(op, cached(op, Past))};
  const Expr keys = op.has(1) ? op.dim(1, op.input(1).size() == 4 ? 2 : 1) : op.dim(0, 1);
  return {attending(op, keys + cached(op, Past))};
}

Products group_query_attention(Costed& op) { return {attending(op, op.dim(0, 1) + cached(op, 3))}; }
Products sparse_attention(Costed& op) { return {attending(op, cached(op, 3))}; }
Products paged_attention(Costed& op) { return {attending(op, op.dim(7, 1) * op.dim(3, 1))}; }
Products packed_attention(Costed& op) { return {projecting(op, 1), attending(op, op.dim(3, 1))}; }
Products packed_multi_head_attention(Costed& op) { return {attending(op, op.dim(4, 1))}; }

Products longformer_attention(Costed& op) {
  return {projecting(op, 1), attending(op, Expr(op.attribute("window")) * 2 + 1)};
}

Products ordered_attention(Costed& op) {
  return {projecting(op, 5), projecting(op, 6), projecting(op, 7), attending(op, op.dim(0, 1))};
}

// A state of (key size x value size) for each head is written and read once for each token.
Products linear_attention(Costed& op) {
  const Expr heads = std::max<std::int64_t>(op.attribute("q_num_heads"), 1);
  return {attending(op, floor_div(op.dim(0, -1), heads))};
}

// Each token goes through k experts, whose second layer is about as large as the first.
Products mixture_of_experts(Costed& op) {
  return {times(Expr(op.attribute("k", 1)) * 4, op.inner(0, 0, 1), op.inner(2, 1, 0))};
}

Products pairwise_distances(Costed& op) { return {times(3, op.output(), {op.dim(0, -1)})}; }
Products determinant(Costed& op) { return {times(1, op.input(0), {op.dim(0, -1)})}; }
Products per_score(Costed& op) { return {op.input(1)}; }

struct Rule {
  /// Separated by spaces. Where two domains share a name, they share the rule.
  std::string_view ops;
  Products (*count)(Costed&);
};

constexpr auto kRules = std::to_array<Rule>({
    {"Identity Reshape Flatten Squeeze Unsqueeze Dropout BitCast Shape Size Optional "
     "OptionalGetElement OptionalHasElement SequenceAt SequenceConstruct SequenceEmpty "
     "SequenceErase SequenceInsert SequenceLength",
     nothing},
    {"Conv ConvInteger DeformConv FusedConv NhwcConv NhwcFusedConv CausalConvWithState",
     convolution<1>},
    {"QLinearConv", convolution<3>},
    {"ConvTranspose", transposed_convolution},
    {"AveragePool MaxPool LpPool NhwcMaxPool QLinearAveragePool", pooling},
    {"MatMul MatMulInteger QLinearMatMul Gemm QGemm FusedGemm GemmFloat8 GemmFastGelu FusedMatMul "
     "FusedMatMulActivation TransposeMatMul DynamicQuantizeMatMul MatMulIntegerToFloat MatMulNBits "
     "MatMulBnb4 QOrderedMatMul",
     matrix_product},
    {"Einsum", einsum},
    {"RNN GRU LSTM DynamicQuantizeLSTM", recurrent},
    {"Attention DecoderMaskedSelfAttention", self_attention<4>},
    {"QAttention", self_attention<8>},
    {"QOrderedAttention", ordered_attention},
    {"MultiHeadAttention", multi_head_attention<6>},
    {"DecoderMaskedMultiHeadAttention", multi_head_attention<5>},
    {"GroupQueryAttention", group_query_attention},
    {"SparseAttention", sparse_attention},
    {"PagedAttention", paged_attention},
    {"PackedAttention", packed_attention},
    {"PackedMultiHeadAttention", packed_multi_head_attention},
    {"LongformerAttention", longformer_attention},
    {"LinearAttention", linear_attention},
    {"MoE QMoE", mixture_of_experts},
    {"Pdist", pairwise_distances},
    {"Det", determinant},
    {"NonMaxSuppression", per_score},
    {"GlobalAveragePool GlobalMaxPool GlobalLpPool QLinearGlobalAveragePool ArgMax ArgMin TopK "
     "NonZero Unique Compress Split SplitToSequence SoftmaxCrossEntropyLoss",
     per_input},
});

using Count = Products (*)(Costed&);

Count rule_for(const Node& node) {
  static const std::map<std::string_view, Count> by_op = [] {
    std::map<std::string_view, Count> rules;
    for (const Rule& rule : kRules) {
      for (const std::string_view op : split(rule.ops, ' ')) rules[op] = rule.count;
    }
    return rules;
  }();
  if (node.op == "Attention" && node.domain.empty()) return onnx_attention;
  if (node.op.starts_with("Reduce")) return per_input;
  const auto found = by_op.find(node.op);
  return found != by_op.end() ? found->second : per_output;
}

}  // namespace

std::optional<Products> operations_of(const Analysis& analysis, const Node& node) {
  Costed op(analysis, node);
  Products products = rule_for(node)(op);
  return op.is_spoiled() ? std::nullopt : std::optional(std::move(products));
}

}  // namespace shapewright
