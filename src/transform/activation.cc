#include <cmath>
#include <numbers>
#include <utility>

#include "transform/decompose.h"

// Pointwise operators, their fusions with products, and the reductions built on a sum.

namespace shapewright::transform {
namespace {

// Of the two orders that exporters use and fusion passes look for, the one that cannot overflow.
Term gelu(Patch& p, Term x) {
  const Term half = x * 0.5;
  return half * (p.op("Erf", {x / std::numbers::sqrt2}) + 1);
}

Term tanh_gelu(Patch& p, Term x) {
  const Term inner = (x + x * x * x * 0.044715) * std::sqrt(2 / std::numbers::pi);
  const Term half = x * 0.5;
  return half * (p.op("Tanh", {inner}) + 1);
}

// Not log(1 + exp(x)), which overflows.
Term softplus(Patch& p, Term x) {
  const Term tail = p.op("Log", {p.op("Exp", {p.op("Neg", {p.op("Abs", {x})})}) + 1});
  return p.op("Relu", {x}) + tail;
}

Term clip(Patch& p, Term x, double low, double high) {
  return p.op("Clip", {x, p.like(x, low), p.like(x, high)});
}

Term below_zero(Patch& p, Term x, Term value) {
  return p.op("Where", {p.op("Less", {x, p.like(x, 0)}), value, x});
}

Term elu(Patch& p, Term x, Term exponent, double alpha) {
  return below_zero(p, x, (p.op("Exp", {exponent}) + -1) * alpha);
}

Term pointwise(Patch& p, Term x) {
  const std::string_view op = p.node.op;
  if (op == "Gelu") return p.text("approximate") == "tanh" ? tanh_gelu(p, x) : gelu(p, x);
  if (op == "BiasGelu") return gelu(p, x + p.in(1));
  if (op == "FastGelu") return tanh_gelu(p, p.has(1) ? x + p.in(1) : x);
  if (op == "QuickGelu") return x * p.op("Sigmoid", {x * p.real("alpha", 1.702F)});
  if (op == "BiasAdd") return x + p.in(1) + p.in(2);
  if (op == "Swish") return x * p.op("Sigmoid", {x * p.real("alpha", 1)});
  if (op == "HardSwish") return x * clip(p, x / 6 + 0.5, 0, 1);
  if (op == "HardSigmoid") return clip(p, x * p.real("alpha", 0.2F) + p.real("beta", 0.5F), 0, 1);
  if (op == "Softplus") return softplus(p, x);
  if (op == "Mish") return x * p.op("Tanh", {softplus(p, x)});
  if (op == "Softsign") return x / (p.op("Abs", {x}) + 1);
  if (op == "Elu") return elu(p, x, x, p.real("alpha", 1));
  if (op == "Celu") return elu(p, x, x / p.real("alpha", 1), p.real("alpha", 1));
  if (op == "Selu") return elu(p, x, x, p.real("alpha", 1.6732632F)) * p.real("gamma", 1.050701F);
  if (op == "LeakyRelu") return below_zero(p, x, x * p.real("alpha", 0.01F));
  if (op == "PRelu") return below_zero(p, x, x * p.in(1));
  if (op == "Reciprocal") return p.like(x, 1) / x;
  if (op == "IsNaN") return p.op("Not", {p.op("Equal", {x, x})});
  if (op == "Xor") return p.op("Not", {p.op("Equal", {x, p.in(1)})});
  return p.op("Where", {p.op("Greater", {x, p.like(x, p.real("alpha", 1))}), x, p.like(x, 0)});
}

void decompose_pointwise(Patch& p) {
  // The others overflow only where their result does, or on the way into a function that saturates.
  if (is_one_of(p.node.op, "BiasAdd BiasGelu FastGelu")) p.widen();
  p.give(0, pointwise(p, p.in(0)));
}

void decompose_sum(Patch& p) {
  if (p.node.op == "Mean" || p.node.inputs.size() > 2) p.widen();
  Term sum = p.in(0);
  for (std::size_t i = 1; i < p.node.inputs.size(); ++i) sum = sum + p.in(i);
  p.give(0, p.node.op == "Mean" ? sum / static_cast<double>(p.node.inputs.size()) : sum);
}

void decompose_norm(Patch& p) {
  const std::string_view op = p.node.op;
  // The squares overflow long before their root does.
  if (op == "ReduceL2") p.widen();
  const Term x = p.in(0);
  need(op != "ReduceL2" || !is_integer(x.dtype), "there is no square root of integers");
  const Term terms = op == "ReduceL1" ? p.op("Abs", {x}) : x * x;
  const Term axes =
      p.opset >= 13 && !p.list("axes").empty() ? p.ints(p.list("axes")) : p.optional(1);
  const Term sum = p.op("ReduceSum", {terms, axes});
  p.added.nodes.back().attributes = p.node.attributes;
  if (p.opset >= 13) erase(p.added.nodes.back(), "axes");
  p.give(0, op == "ReduceL2" ? p.op("Sqrt", {sum}) : sum);
}

void decompose_split_gelu(Patch& p) {
  p.widen();
  const std::optional<std::int64_t> width = p.size(p.in(1), 0);
  need(width.has_value(), "its width is not fixed");
  const Term sum = p.in(0) + p.in(1);
  const Term left = p.slice(sum, -1, 0, *width / 2);
  p.give(0, left * gelu(p, p.slice(sum, -1, *width / 2, *width)));
}

Term matrix_operand(Patch& p, std::size_t input, std::string_view flag) {
  const Term x = p.in(input);
  if (p.integer(flag) == 0 || p.rank(x) < 2) return x;
  Ints perm;
  for (std::int64_t axis = 0; axis < p.rank(x); ++axis) perm.push_back(axis);
  std::swap(perm[perm.size() - 1], perm[perm.size() - 2]);
  return p.transpose(x, perm);
}

void decompose_fused_matmul(Patch& p) {
  need(p.integer("transBatchA") == 0 && p.integer("transBatchB") == 0,
       "it transposes its batch axes");
  if (std::abs(p.real("alpha", 1)) < 1) p.widen();
  const Term product =
      p.op("MatMul", {matrix_operand(p, 0, "transA"), matrix_operand(p, 1, "transB")});
  p.give(0, product * p.real("alpha", 1));
}

void decompose_fused_activation(Patch& p) {
  const std::string_view name = p.text("activation");
  if (p.has(3) || is_one_of(name, "LeakyRelu Softsign")) p.widen();
  Node plain = p.node;
  plain.domain = {};
  plain.op = p.node.op == "FusedConv" ? "Conv" : "Gemm";
  if (plain.inputs.size() > 3) plain.inputs.resize(3);
  for (std::size_t i = 0; i < plain.inputs.size(); ++i) plain.inputs[i] = p.optional(i).id;
  erase(plain, "activation activation_params activation_alpha activation_beta activation_gamma");
  Term x = p.add_inner(std::move(plain));
  if (p.in(0).dtype != DType::kUnknown) x.dtype = p.in(0).dtype;
  if (p.has(3)) x = x + p.in(3);

  const Attribute* listed = p.node.attribute("activation_params");
  const auto parameter = [&](std::size_t i) {
    if (listed != nullptr && i < listed->floats.size()) return listed->floats[i];
    const Attribute* named = p.node.attribute(i == 0 ? "activation_alpha" : "activation_beta");
    need(named != nullptr, "its activation lacks a parameter");
    return named->real;
  };
  if (is_one_of(name, "Relu Sigmoid Tanh Softplus Softsign")) {
    x = p.op(name, {x});
  } else if (is_one_of(name, "LeakyRelu Elu ThresholdedRelu")) {
    x = p.op(name, {x}, {{"alpha", parameter(0)}});
  } else if (name == "HardSigmoid") {
    x = p.op(name, {x}, {{"alpha", parameter(0)}, {"beta", parameter(1)}});
  } else if (name == "Clip") {
    x = clip(p, x, parameter(0), parameter(1));
  } else {
    need(name.empty(), "its activation is not a known one");
  }
  p.give(0, x);
}

constexpr Decomposition kActivationRows[] = {
    {"",
     "Celu Elu Gelu HardSigmoid HardSwish IsNaN LeakyRelu Mish PRelu Reciprocal Selu Softplus "
     "Softsign Swish ThresholdedRelu Xor",
     decompose_pointwise},
    {"", "Sum Mean", decompose_sum},
    {"", "ReduceL1 ReduceL2 ReduceSumSquare", decompose_norm},
    {kMicrosoft, "BiasAdd BiasGelu FastGelu Gelu QuickGelu", decompose_pointwise},
    {kMicrosoft, "BiasSplitGelu", decompose_split_gelu},
    {kMicrosoft, "FusedMatMul TransposeMatMul", decompose_fused_matmul},
    {kMicrosoft, "FusedConv FusedGemm", decompose_fused_activation},
};

}  // namespace

std::span<const Decomposition> activation_decompositions() { return kActivationRows; }

}  // namespace shapewright::transform
