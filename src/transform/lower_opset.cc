#include <algorithm>
#include <utility>

#include "transform/mends.h"
#include "transform/opsets.h"

// Every change to the standard operators from opset 19 to 27, undone.

namespace shapewright::transform {
namespace {

constexpr std::int64_t kNewestKnown = 27;

constexpr std::string_view kNewOps =
    "AffineGrid Attention BitCast CausalConvWithState CumProd DeformConv Gelu GroupNormalization "
    "ImageDecoder LinearAttention RMSNormalization RegexFullMatch RotaryEmbedding StringConcat "
    "StringSplit Swish TensorScatter";

constexpr std::string_view kGainedBfloat16 =
    "Acos Acosh Asin Asinh Atan Atanh AveragePool Bernoulli ConstantOfShape Conv ConvTranspose Cos "
    "Cosh Det Dropout Elu EyeLike GRU GlobalAveragePool GlobalLpPool "
    "GlobalMaxPool GridSample HardSigmoid HardSwish InstanceNormalization LSTM LpNormalization "
    "LpPool MaxPool MaxRoiPool MaxUnpool Mish Multinomial NegativeLogLikelihoodLoss QLinearMatMul "
    "QuantizeLinear RNN RandomNormal RandomNormalLike RandomUniform RandomUniformLike Range "
    "RoiAlign Round Selu Sin Sinh Softplus Softsign SplitToSequence Tan ThresholdedRelu TopK";

bool lacks(std::string_view op, DType dtype) {
  const bool quantizes = is_one_of(op, "QuantizeLinear DequantizeLinear");
  if (dtype == DType::kBfloat16) return is_one_of(op, kGainedBfloat16);
  if (dtype == DType::kFloat16) return quantizes || is_one_of(op, "QLinearMatMul Range");
  if (dtype == DType::kInt16 || dtype == DType::kUint16) return quantizes;
  if (dtype == DType::kString) return op == "Equal";
  return dtype > DType::kBfloat16;
}

void check_dtypes(const Patch& p) {
  for (const std::vector<ValueId>* ids : {&p.node.inputs, &p.node.outputs}) {
    for (const ValueId id : *ids) {
      const DType dtype = p.survey.dtype(id);
      // Computed in float32, between casts.
      if (p.node.op == "DequantizeLinear" && is_float(dtype) && bit_width(dtype) == 16) continue;
      if (lacks(p.node.op, dtype))
        throw Cannot("opset 18 does not allow it " + std::string(to_string(dtype)));
    }
  }
}

// From opset 22, ceil_mode adds no window that starts in the padding at the end.
bool settle_ceil_mode(Patch& p, Node& node) {
  if (p.integer("ceil_mode") == 0) return false;
  const Ints& kernel = p.list("kernel_shape");
  const auto at = [&](std::string_view name, std::size_t i, std::int64_t least) {
    return i < p.list(name).size() ? std::max(p.list(name)[i], least) : least;
  };
  bool drops = false;
  bool rounds_up = false;
  for (std::size_t i = 0; i < kernel.size(); ++i) {
    const std::int64_t stride = at("strides", i, 1);
    const std::int64_t span = checked_add(checked_mul(kernel[i] - 1, at("dilations", i, 1)), 1);
    const std::int64_t end = at("pads", i + kernel.size(), 0);
    const std::optional<std::int64_t> size = p.size(p.in(0), static_cast<std::int64_t>(i) + 2);
    if (!size) {
      need(checked_add(end, stride) <= span, "ceil_mode gives other sizes before opset 22");
      rounds_up = true;
      continue;
    }
    const std::int64_t filled = checked_add(*size, at("pads", i, 0));
    const std::int64_t room = checked_add(filled, end) - span;
    const bool drops_here = checked_mul(div_up(room, stride), stride) >= filled;
    drops = drops || drops_here;
    // Rounding down gives this axis another size.
    rounds_up = rounds_up || drops_here == (room % stride == 0);
  }
  need(!drops || !rounds_up, "ceil_mode gives other sizes before opset 22");
  return drops && erase(node, "ceil_mode");
}

void unwrap_pad(Patch& p) {
  Term x = p.in(0);
  const std::optional<Ints> pads = p.survey.integers(p.in(1).id);
  const std::optional<Ints> axes = p.has(3) ? p.survey.integers(p.in(3).id) : Ints();
  need(pads && axes && (axes->empty() || 2 * axes->size() == pads->size()),
       "mode=wrap is new in opset 19, and its pads are not constant");
  const std::size_t count = pads->size() / 2;
  for (std::size_t i = 0; i < count; ++i) {
    const std::int64_t axis = axes->empty() ? static_cast<std::int64_t>(i) : (*axes)[i];
    const auto [before, after] = std::pair((*pads)[i], (*pads)[i + count]);
    const std::int64_t most = std::max(before, after);
    need(std::min(before, after) >= 0 && (most <= 1 || p.size(p.in(0), axis) >= most),
         "mode=wrap is new in opset 19, and may wrap more than once");
    std::vector<Term> parts;
    if (before > 0) parts.push_back(p.slice(x, axis, -before, kInt64Max));
    parts.push_back(x);
    if (after > 0) parts.push_back(p.slice(x, axis, 0, after));
    x = p.concat(parts, axis);
  }
  p.give(0, x);
}

// The two differ only where a scale gives no whole size.
void lower_symmetric_resize(Patch& p, Node& node) {
  bool is_whole = p.has(3) && p.text("keep_aspect_ratio_policy", "stretch") == "stretch";
  if (const auto scales = p.survey.reals(p.optional(2).id); scales && !scales->empty()) {
    is_whole = std::ranges::all_of(*scales, [](double scale) {
      return scale < 0x1p31 && scale == static_cast<double>(static_cast<std::int64_t>(scale));
    });
  }
  if (!is_whole) {
    decompose_resize(p);
    return;
  }
  set(node, {"coordinate_transformation_mode", "half_pixel"});
  p.add(std::move(node));
}

void lower_quantization(Patch& p, Node& node) {
  constexpr std::int64_t kMostScales = 1 << 20;
  need(p.integer("block_size") == 0, "opset 18 does not quantise in blocks");
  need(p.integer("precision") <= 1, "opset 18 divides only in float32");
  const bool is_edited = erase(node, "saturate block_size precision output_dtype");
  const Term scale = p.in(1);
  const DType result = p.survey.dtype(node.outputs[0]);
  if (node.op == "DequantizeLinear" && (bit_width(scale.dtype) == 16 || bit_width(result) == 16)) {
    set_input(node, 1, p.cast(scale, DType::kFloat32));
    Term y = p.add_inner(std::move(node));
    y.dtype = DType::kFloat32;
    p.give(0, p.cast(y, result));
    return;
  }
  // Opset 18 tells int8 from uint8 by the zero point alone.
  if (node.op == "QuantizeLinear" && !p.has(2) && result == DType::kInt8) {
    const bool is_scalar = p.rank(scale) == 0;
    const std::optional<std::int64_t> count = is_scalar ? 1 : p.size(scale, 0);
    need(count >= 0 && count <= kMostScales, "the number of its scales is not fixed");
    const Ints zeros(static_cast<std::size_t>(*count));
    set_input(node, 2, p.constant(p.tensor(result, is_scalar ? Ints() : Ints{*count}, zeros)));
  }
  if (is_edited) p.add(std::move(node));
}

// True if `node` was edited.
bool lower_attributes(Patch& p, Node& node, std::int64_t from) {
  const std::string_view op = node.op;
  // Both concern float8 alone.
  if (is_one_of(op, "Cast CastLike")) return erase(node, "saturate round_mode");
  if (op == "Range") return erase(node, "stash_type");
  if (is_one_of(op, "AveragePool MaxPool LpPool")) {
    const bool is_edited = from >= 22 && settle_ceil_mode(p, node);
    if (op != "AveragePool") return is_edited;
    need(std::ranges::all_of(p.list("dilations"), [](std::int64_t d) { return d == 1; }),
         "opset 18 has no dilated AveragePool");
    return erase(node, "dilations") || is_edited;
  }
  if (op == "GridSample" && from >= 20) {
    need(p.rank(p.in(0)) == 4, "opset 18 samples only images");
    const std::string_view mode = p.text("mode", "linear");
    if (mode != "nearest") set(node, {"mode", mode.ends_with("cubic") ? "bicubic" : "bilinear"});
    return mode != "nearest";
  }
  if (op == "DFT" && from >= 20) {
    const std::optional<Ints> axis = p.has(2) ? p.survey.integers(p.in(2).id) : Ints{-2};
    need(axis && axis->size() == 1, "its axis is not constant");
    set(node, {"axis", (*axis)[0] < 0 ? (*axis)[0] + p.rank(p.in(0)) : (*axis)[0]});
    node.inputs.resize(p.has(1) ? 2 : 1);
    return true;
  }
  return false;
}

}  // namespace

void lower_node(Patch& p, std::int64_t from) {
  const std::string_view op = p.node.op;
  if (!p.node.domain.empty()) return;
  need(from <= kNewestKnown, "opsets beyond 27 are not known");
  need(!is_one_of(op, kNewOps), "opset 18 has no such operator");
  check_dtypes(p);
  Node node = p.node;
  if (op == "Pad" && p.text("mode") == "wrap") {
    unwrap_pad(p);
  } else if (op == "Resize" && p.text("coordinate_transformation_mode") == "half_pixel_symmetric") {
    lower_symmetric_resize(p, node);
  } else if (is_one_of(op, "QuantizeLinear DequantizeLinear")) {
    lower_quantization(p, node);
  } else if (op == "IsInf" && bit_width(p.in(0).dtype) == 16) {
    set_input(node, 0, p.cast(p.in(0), DType::kFloat32));
    p.add(std::move(node));
  } else if (is_one_of(op, "ReduceMax ReduceMin") && p.in(0).dtype == DType::kBool) {
    set_input(node, 0, p.cast(p.in(0), DType::kInt32));
    Term extreme = p.add_inner(std::move(node));
    extreme.dtype = DType::kInt32;
    // Not a cast: the maximum of nothing is the lowest int32, and must be false.
    p.give(0, p.op("Greater", {extreme, p.like(extreme, 0)}));
  } else if (lower_attributes(p, node, from)) {
    p.add(std::move(node));
  }
}

}  // namespace shapewright::transform
