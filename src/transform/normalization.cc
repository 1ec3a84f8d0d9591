#include <algorithm>

#include "tensor/dtype.h"
#include "transform/decompose.h"

namespace shapewright::transform {
namespace {

constexpr std::int64_t kLayerNormalizationSince = 17;
constexpr std::int64_t kMostGroups = 1 << 20;

Ints axes_from(Patch& p, Term x, std::int64_t axis) {
  if (axis >= 0) axis -= p.rank(x);
  need(axis < 0 && axis >= -kMaxRank, "its axis is beyond its input's rank");
  Ints axes;
  for (; axis < 0; ++axis) axes.push_back(axis);
  return axes;
}

// Gives a tensor with one element per channel the rank that broadcasts along axis 1 of `x`.
Term per_channel(Patch& p, Term values, Term x) {
  need(p.rank(x) >= 2, "its input has no channels");
  Ints dims(static_cast<std::size_t>(p.rank(x) - 1), 1);
  dims[0] = -1;
  return p.reshape(values, dims);
}

struct Normalized {
  Term value;
  Term mean;
  Term deviation;
};

// Statistics are taken in float32 at least, as runtimes take them.
Normalized normalize(Patch& p, Term x, const Ints& axes, float epsilon, bool centres) {
  const DType own = x.dtype;
  Term wide = bit_width(own) == 16 ? p.cast(x, DType::kFloat32) : x;
  Normalized result;
  if (centres) {
    result.mean = p.reduce("ReduceMean", wide, axes);
    wide = wide - result.mean;
  }
  const Term squares = p.op("Pow", {wide, p.like(wide, 2)});
  result.deviation = p.op("Sqrt", {p.reduce("ReduceMean", squares, axes) + epsilon});
  result.value = p.cast(wide / result.deviation, own);
  return result;
}

Term inverse(Patch& p, Term deviation) {
  return p.cast(p.op("Reciprocal", {deviation}), dtype_from_onnx(p.integer("stash_type", 1)));
}

Term layer_norm(Patch& p, Term x, Term scale, Term bias, float epsilon) {
  if (p.opset >= kLayerNormalizationSince)
    return p.op("LayerNormalization", {x, scale, bias}, {{"axis", -1}, {"epsilon", epsilon}});
  const Term scaled = normalize(p, x, {-1}, epsilon, true).value * scale;
  return bias ? scaled + bias : scaled;
}

void decompose_layer(Patch& p) {
  p.widen();
  const Term x = p.in(0);
  const bool centres = p.node.op == "LayerNormalization";
  const Normalized n =
      normalize(p, x, axes_from(p, x, p.integer("axis", -1)), p.real("epsilon", 1e-5F), centres);
  const Term scale = p.in(1);
  const Term scaled = (x.dtype == DType::kUnknown ? n.value : p.cast(n.value, scale.dtype)) * scale;
  p.give(0, p.has(2) ? scaled + p.in(2) : scaled);
  if (centres && p.wants(1)) p.give(1, p.cast(n.mean, dtype_from_onnx(p.integer("stash_type", 1))));
  if (const std::size_t last = centres ? 2 : 1; p.wants(last))
    p.give(last, inverse(p, n.deviation));
}

void decompose_instance(Patch& p) {
  p.widen();
  const Term x = p.in(0);
  const Term value = normalize(p, x, axes_from(p, x, 2), p.real("epsilon", 1e-5F), true).value;
  const Term scaled = value * per_channel(p, p.in(1), x);
  p.give(0, scaled + per_channel(p, p.in(2), x));
}

void decompose_group(Patch& p) {
  p.widen();
  const Term x = p.in(0);
  const std::int64_t groups = p.integer("num_groups");
  need(groups >= 1 && groups <= kMostGroups, "its num_groups is out of range");
  // Before opset 21 the scale and bias have one element per group, though some exporters gave one
  // per channel.
  const bool is_per_group = p.opset < 21 && p.size(p.in(1), 0).value_or(groups) == groups;
  const DType dtype = x.dtype == DType::kUnknown ? p.dtype(p.in(1)) : x.dtype;
  const auto filled = [&](double value) {
    return p.reals(dtype, {groups}, std::vector(static_cast<std::size_t>(groups), value));
  };
  const Term grouped = p.op("InstanceNormalization",
                            {p.reshape(x, {0, groups, -1}), is_per_group ? p.in(1) : filled(1),
                             is_per_group ? p.in(2) : filled(0)},
                            {{"epsilon", p.real("epsilon", 1e-5F)}});
  Term y = p.op("Reshape", {grouped, p.op("Shape", {x})});
  if (!is_per_group) {
    y = y * per_channel(p, p.in(1), x);
    y = y + per_channel(p, p.in(2), x);
  }
  p.give(0, y);
}

void decompose_skip(Patch& p) {
  p.widen();
  const bool centres = p.node.op == "SkipLayerNormalization";
  const Term bias = p.optional(centres ? 4 : 3);
  const Term sum = (bias ? p.in(0) + bias : p.in(0)) + p.in(1);
  const float epsilon = p.real("epsilon", 1e-12F);
  p.give(0, centres ? layer_norm(p, sum, p.in(2), p.optional(3), epsilon)
                    : normalize(p, sum, {-1}, epsilon, false).value * p.in(2));
  p.give(3, sum);
}

void decompose_embedding(Patch& p) {
  const Term ids = p.in(0);
  std::vector<Term> rows{
      p.op("Gather", {p.in(2), ids}),
      p.has(8) ? p.op("Gather", {p.in(3), p.in(8)})
               : p.op("Slice", {p.in(3), p.ints({0}), p.size_term(ids, 1), p.ints({0})})};
  if (p.has(1)) rows.push_back(p.op("Gather", {p.in(4), p.in(1)}));
  const Term mask = p.optional(7);
  // The rows are widened, and not the whole tables.
  p.widen();
  Term sum;
  for (Term row : rows) {
    if (row.dtype == DType::kFloat16) row = p.cast(row, DType::kFloat32);
    sum = sum ? sum + row : row;
  }
  p.give(0, layer_norm(p, sum, p.in(5), p.in(6), p.real("epsilon", 1e-12F)));
  p.give(2, sum);
  if (!p.wants(1)) return;
  need(p.has(7), "its mask index is used, but it has no mask");
  // The count of ones. More SoCs sum int64 on the AI Core than int32.
  const Term ones = p.cast(p.op("Equal", {mask, p.like(mask, 1)}), DType::kInt64);
  p.give(1, p.cast(p.reduce("ReduceSum", ones, {1}, false), DType::kInt32));
}

constexpr Decomposition kNormalizationRows[] = {
    {"", "LayerNormalization RMSNormalization SimplifiedLayerNormalization", decompose_layer},
    {"", "InstanceNormalization", decompose_instance},
    {"", "GroupNormalization", decompose_group},
    {kMicrosoft, "SkipLayerNormalization SkipSimplifiedLayerNormalization", decompose_skip},
    {kMicrosoft, "EmbedLayerNormalization", decompose_embedding},
};

}  // namespace

std::span<const Decomposition> normalization_decompositions() { return kNormalizationRows; }

}  // namespace shapewright::transform
