#include <algorithm>
#include <cmath>

#include "tensor/dtype.h"
#include "transform/decompose.h"

// Float32 holds every 16-bit integer, so these give the very numbers of the integer operators.

namespace shapewright::transform {
namespace {

constexpr DType kFloat = DType::kFloat32;

void need_plain_integer(DType dtype) {
  need(is_integer(dtype) && bit_width(dtype) >= 8,
       "opset 18 has no arithmetic on " + std::string(to_string(dtype)));
}

// A scale or zero point as float32, shaped to broadcast along the node's axis.
Term parameter(Patch& p, std::size_t input) {
  need(p.integer("block_size") == 0, "it is quantised in blocks");
  const Term given = p.in(input);
  const Term value = p.cast(given, kFloat);
  if (p.rank(given) == 0) return value;
  if (p.size(given, 0) == 1) return p.reshape(value, {});
  const std::int64_t rank = p.rank(p.in(0));
  const std::int64_t axis = p.integer("axis", 1);
  need(axis >= -rank && axis < rank, "its axis is beyond its input's rank");
  Ints dims(static_cast<std::size_t>(axis < 0 ? -axis : rank - axis), 1);
  dims[0] = -1;
  return p.reshape(value, dims);
}

bool has_zero_point(Patch& p) {
  if (!p.has(2)) return false;
  const std::optional<Ints> values = p.survey.integers(p.in(2).id);
  return !values || std::ranges::any_of(*values, [](std::int64_t value) { return value != 0; });
}

Term saturate(Patch& p, Term x, DType dtype) {
  const double count = std::ldexp(1, bit_width(dtype));
  const double low = is_unsigned(dtype) ? 0 : -count / 2;
  return p.op("Clip", {x, p.like(x, low), p.like(x, low + count - 1)});
}

// The AI Core casts a float to 8 bits through int32.
Term to_integer(Patch& p, Term x, DType dtype) { return p.cast(p.cast(x, DType::kInt32), dtype); }

void decompose_quantize(Patch& p) {
  const DType dtype = p.survey.dtype(p.node.outputs[0]);
  need_plain_integer(dtype);
  need(bit_width(dtype) <= 16 && p.in(0).dtype == kFloat && p.in(1).dtype == kFloat &&
           p.integer("precision") <= 1,
       "runtimes round differently where it does not divide in float32");
  Term y = p.op("Round", {p.in(0) / parameter(p, 1)});
  if (has_zero_point(p)) y = y + parameter(p, 2);
  p.give(0, to_integer(p, saturate(p, y, dtype), dtype));
}

void decompose_dequantize(Patch& p) {
  need_plain_integer(p.dtype(p.in(0)));
  need(bit_width(p.dtype(p.in(1))) >= 16, "its scale is a float8");
  Term y = p.cast(p.in(0), kFloat);
  if (has_zero_point(p)) y = y - parameter(p, 2);
  p.give(0, p.cast(y * parameter(p, 1), p.survey.dtype(p.node.outputs[0])));
}

void decompose_dynamic(Patch& p) {
  const Term x = p.in(0);
  const Term zero = p.like(x, 0);
  const Term low = p.op("Min", {p.op("ReduceMin", {x}, {{"keepdims", 0}}), zero});
  const Term high = p.op("Max", {p.op("ReduceMax", {x}, {{"keepdims", 0}}), zero});
  const Term scale = p.op("Where", {p.op("Equal", {high, low}), p.like(x, 1), (high - low) / 255});
  const Term point = p.op("Round", {saturate(p, zero - low / scale, DType::kUint8)});
  const Term y = saturate(p, p.op("Round", {x / scale}) + point, DType::kUint8);
  p.give(0, to_integer(p, y, DType::kUint8));
  p.give(1, scale);
  p.give(2, to_integer(p, point, DType::kUint8));
}

void decompose_integer_matmul(Patch& p) {
  const auto operand = [&](std::size_t input) {
    const Term x = p.cast(p.in(input), DType::kInt32);
    if (!p.has(input + 2)) return x;
    const Term given = p.in(input + 2);
    const Term point = p.cast(given, DType::kInt32);
    const bool is_per_row = input == 0 && p.rank(given) == 1 && p.size(given, 0) != 1;
    return x - (is_per_row ? p.unsqueeze(point, {1}) : point);
  };
  p.give(0, p.op("MatMul", {operand(0), operand(1)}));
}

constexpr Decomposition kQuantizationRows[] = {
    {"", "QuantizeLinear", decompose_quantize},
    {"", "DequantizeLinear", decompose_dequantize},
    {"", "DynamicQuantizeLinear", decompose_dynamic},
    {"", "MatMulInteger", decompose_integer_matmul},
    {kMicrosoft, "QuantizeLinear", decompose_quantize},
    {kMicrosoft, "DequantizeLinear", decompose_dequantize},
};

}  // namespace

std::span<const Decomposition> quantization_decompositions() { return kQuantizationRows; }

}  // namespace shapewright::transform
