// Operators that work element by element, on tensors or on scalars, and reductions.

#include <algorithm>
#include <array>
#include <utility>

#include "io/mindir/translations.h"

namespace shapewright::mindir {
namespace {

using Detail = std::string_view;

Item unary(Builder& out, const Call& call, Detail op) {
  const bool keeps_dtype = op.starts_with("Is");
  Item y =
      out.node(op, {out.cast(call.at(0), keeps_dtype ? DType::kUnknown : call.result().dtype)});
  y.dims = call.at(0).dims;
  return y;
}

// MindSpore promotes operands without a Cast in the file.
Item operand(Builder& out, const Call& call, std::size_t position) {
  expect(call.result().dtype != DType::kUnknown);
  return out.cast(call.at(position), call.result().dtype);
}

Item binary(Builder& out, const Call& call, Detail op) {
  return out.node(op, {operand(out, call, 0), operand(out, call, 1)});
}

Item scaled_binary(Builder& out, const Call& call, Detail op) {
  Item other = operand(out, call, 1);
  const Item& alpha = call.at(2);
  if (!alpha.is_none() && !(alpha.is_number() && alpha.real == 1))
    other = out.helper("Mul", {other, operand(out, call, 2)});
  return out.node(op, {operand(out, call, 0), other});
}

// Floats outrank integers, which outrank bools; within each, a tensor outranks a plain number.
DType common_dtype(Builder& out, const Item& a, const Item& b) {
  const auto standing = [&](const Item& item) {
    const DType dtype = out.cast(item, DType::kUnknown).dtype;
    const int family = is_float(dtype) ? 2 : is_integer(dtype) ? 1 : 0;
    return std::pair(family * 1000 + (item.is_tensor() ? bit_width(dtype) : 0), dtype);
  };
  return std::max(standing(a), standing(b)).second;
}

Item compare(Builder& out, const Call& call, Detail op) {
  const DType dtype = common_dtype(out, call.at(0), call.at(1));
  const Items operands{out.cast(call.at(0), dtype), out.cast(call.at(1), dtype)};
  if (op != "NotEqual") return out.node(op, operands);
  return out.helper("Not", {out.node("Equal", operands)});
}

// ONNX's integer Div rounds towards zero, and its Mod takes the divisor's sign only for integers.
Item divide(Builder& out, const Call& call, Detail rounding) {
  if (rounding.empty()) {
    constexpr auto kModes = std::to_array<Detail>({"none", "trunc", "floor"});
    rounding = kModes.at(call.choice(2, "rounding_mode", {"none", "trunc", "floor"}));
  }
  const Item a = operand(out, call, 0);
  const Item b = operand(out, call, 1);
  if (rounding == "none" || (rounding == "trunc" && !is_float(a.dtype)))
    return out.node("Div", {a, b});
  if (!is_float(a.dtype))
    return out.node("Div", {out.helper("Sub", {a, out.helper("Mod", {a, b})}), b});
  const Item quotient = out.node("Div", {a, b});
  return rounding == "floor" ? out.helper("Floor", {quotient}) : out.cast(quotient, DType::kInt64);
}

Item remainder(Builder& out, const Call& call, Detail rounding) {
  const Item a = operand(out, call, 0);
  const Item b = operand(out, call, 1);
  if (rounding == "trunc") return out.node("Mod", {a, b}, {{"fmod", 1}});
  if (!is_float(a.dtype)) return out.node("Mod", {a, b});
  const Item whole = out.helper("Floor", {out.helper("Div", {a, b})});
  return out.node("Sub", {a, out.helper("Mul", {whole, b})});
}

Item round_to_even(Builder& out, const Call& call, Detail) {
  expect(call.integer(1, "decimals", 0) == 0);
  return unary(out, call, "Round");
}

Item square(Builder& out, const Call& call, Detail) {
  const Item x = operand(out, call, 0);
  return out.node("Mul", {x, x});
}

Item rsqrt(Builder& out, const Call& call, Detail) {
  return out.helper("Reciprocal", {out.node("Sqrt", {operand(out, call, 0)})});
}

Item log1p(Builder& out, const Call& call, Detail) {
  const Item x = operand(out, call, 0);
  return out.node("Log", {out.helper("Add", {x, out.cast(Item::of(1), x.dtype)})});
}

Item clamp(Builder& out, const Call& call, Detail) {
  const auto limit = [&](std::size_t i) {
    return call.at(i).is_none() ? Item() : operand(out, call, i);
  };
  const auto is_scalar = [&](std::size_t i) {
    return call.at(i).is_none() || rank_of(call.at(i)) == 0;
  };
  Item x = operand(out, call, 0);
  if (is_scalar(1) && is_scalar(2)) return out.node("Clip", {x, limit(1), limit(2)});
  if (call.at(2).is_none()) return out.node("Max", {x, limit(1)});
  if (!call.at(1).is_none()) x = out.helper("Max", {x, limit(1)});
  return out.node("Min", {x, limit(2)});
}

Item select(Builder& out, const Call& call, Detail) {
  return out.node("Where", {call.at(0), operand(out, call, 1), operand(out, call, 2)});
}

Item masked_fill(Builder& out, const Call& call, Detail) {
  return out.node("Where", {call.at(1), operand(out, call, 2), operand(out, call, 0)});
}

Item add_all(Builder& out, const Call& call, Detail) {
  return out.node("Sum", leaves_of(Item::group(call.inputs)));
}

Item convert(Builder& out, const Call& call, Detail) {
  const DType dtype = call.result().dtype;
  expect(dtype != DType::kUnknown);
  Item y = out.node("Cast", {call.at(0)}, {{"to", static_cast<std::int64_t>(dtype)}});
  y.dtype = dtype;
  y.dims = call.at(0).dims;
  return y;
}

Item reduce(Builder& out, const Call& call, Detail op) {
  const Item& axes = call.at(1, "axis");
  const bool skips = call.op == "ReduceSum" && call.flag(3, "skip_mode");
  return out.node(
      op, {operand(out, call, 0), axes.is_none() ? axes : out.vector(axes)},
      {{"keepdims", call.integer(2, "keep_dims", 0)}, {"noop_with_empty_axes", skips ? 1 : 0}});
}

Item arg_extreme(Builder& out, const Call& call, Detail op) {
  const bool is_ext = call.op.ends_with("Ext");
  expect(!is_ext || !call.at(1).is_none());
  return out.node(
      op, {call.at(0)},
      {{"axis", call.integer(1, "axis", -1)}, {"keepdims", is_ext ? call.integer(2, "", 0) : 0}});
}

// Either result may go unused, so each has a node that stands for the operator.
Item extreme_with_index(Builder& out, const Call& call, Detail op) {
  const std::int64_t axis = call.integer(1, "axis", 0);
  const Setting keep = {"keepdims", call.integer(2, "keep_dims", 0)};
  Items results{out.node(op, {call.at(0)}, {{"axis", axis}, keep}),
                out.node(op == "ArgMax" ? "ReduceMax" : "ReduceMin",
                         {call.at(0), out.constant({axis})}, {keep})};
  if (call.op.ends_with("Dim")) std::swap(results[0], results[1]);
  return Item::group(std::move(results));
}

Item cumulative_sum(Builder& out, const Call& call, Detail) {
  const bool is_ext = call.op.ends_with("Ext");
  return out.node("CumSum", {operand(out, call, 0), call.at(1, "axis")},
                  {{"exclusive", is_ext ? 0 : call.integer(2, "exclusive", 0)},
                   {"reverse", is_ext ? 0 : call.integer(3, "reverse", 0)}});
}

Item top(Builder& out, const Call& call, Detail) {
  return Item::group(out.node_with_outputs(
      2, "TopK", {call.at(0), out.vector(call.at(1))},
      {{"axis", call.integer(2, "", -1)}, {"largest", call.integer(3, "", 1)}}));
}

Item sort(Builder& out, const Call& call, Detail) {
  const std::int64_t axis = call.integer(1, "axis", -1);
  return Item::group(
      out.node_with_outputs(2, "TopK", {call.at(0), out.vector(out.dim(call.at(0), axis))},
                            {{"axis", axis}, {"largest", call.integer(2, "descending", 0)}}));
}

constexpr auto kArithmeticRows = std::to_array<Translation>({
    {"Abs", unary, "Abs"},
    {"ACos AcosExt", unary, "Acos"},
    {"Asin AsinExt", unary, "Asin"},
    {"Atan AtanExt", unary, "Atan"},
    {"Ceil", unary, "Ceil"},
    {"Cos", unary, "Cos"},
    {"Cosh", unary, "Cosh"},
    {"Erf", unary, "Erf"},
    {"Exp InplaceExp", unary, "Exp"},
    {"Floor", unary, "Floor"},
    {"HSwish", unary, "HardSwish"},
    {"IsInf", unary, "IsInf"},
    {"IsNan", unary, "IsNaN"},
    {"Log ScalarLog", unary, "Log"},
    {"LogicalNot BoolNot bool_not", unary, "Not"},
    {"Mish MishExt", unary, "Mish"},
    {"Neg ScalarUsub", unary, "Neg"},
    {"Reciprocal Inv", unary, "Reciprocal"},
    {"ReLU InplaceReLU", unary, "Relu"},
    {"Rint Round", round_to_even},
    {"SeLU SeLUExt", unary, "Selu"},
    {"Sigmoid InplaceSigmoid", unary, "Sigmoid"},
    {"Sign", unary, "Sign"},
    {"SiLU InplaceSiLU", unary, "Swish"},
    {"Sin", unary, "Sin"},
    {"Sinh", unary, "Sinh"},
    {"Softplus", unary, "Softplus"},
    {"Softsign", unary, "Softsign"},
    {"Sqrt", unary, "Sqrt"},
    {"Tan", unary, "Tan"},
    {"Tanh InplaceTanh", unary, "Tanh"},
    {"Square", square},
    {"Rsqrt", rsqrt},
    {"Log1p", log1p},
    {"Add AddV2 TensorAdd ScalarAdd", binary, "Add"},
    {"Sub ScalarSub", binary, "Sub"},
    {"AddExt AddScalar InplaceAddExt InplaceAddsExt", scaled_binary, "Add"},
    {"SubExt SubScalar InplaceSubExt InplaceSubScalar", scaled_binary, "Sub"},
    {"Mul Muls ScalarMul InplaceMul InplaceMuls", binary, "Mul"},
    {"Div Divs RealDiv ScalarDiv InplaceDiv InplaceDivs", binary, "Div"},
    {"Pow PowTensorScalar PowScalarTensor ScalarPow", binary, "Pow"},
    {"Maximum ScalarMax", binary, "Max"},
    {"Minimum ScalarMin", binary, "Min"},
    {"LogicalAnd bool_and", binary, "And"},
    {"LogicalOr bool_or", binary, "Or"},
    {"LogicalXor", binary, "Xor"},
    {"FloorDiv FloorDivScalar ScalarFloorDiv ScalarFloordiv", divide, "floor"},
    {"TruncateDiv", divide, "trunc"},
    {"DivMod DivMods", divide},
    {"FloorMod ScalarMod RemainderTensorScalar RemainderTensorTensor", remainder, "floor"},
    {"Mod TruncateMod FmodScalar FmodTensor", remainder, "trunc"},
    {"Equal EqScalar ScalarEq scalar_eq", compare, "Equal"},
    {"NotEqual NeScalar scalar_ne", compare, "NotEqual"},
    {"Greater ScalarGt scalar_gt", compare, "Greater"},
    {"GreaterEqual GreaterEqualScalar ScalarGe scalar_ge", compare, "GreaterOrEqual"},
    {"Less LessScalar ScalarLt scalar_lt", compare, "Less"},
    {"LessEqual ScalarLe scalar_le", compare, "LessOrEqual"},
    {"ClampScalar ClampTensor ClipByValue InplaceClampScalar InplaceClampTensor", clamp},
    {"Select SelectV2", select},
    {"MaskedFill MaskedFillScalar InplaceMaskedFillScalar InplaceMaskedFillTensor", masked_fill},
    {"AddN", add_all},
    {"Cast ScalarCast ScalarBool TypeAs", convert},
    {"ReduceMean MeanExt", reduce, "ReduceMean"},
    {"ReduceSum SumExt", reduce, "ReduceSum"},
    {"ReduceProd ProdExt", reduce, "ReduceProd"},
    {"ReduceMax ReduceAny Max", reduce, "ReduceMax"},
    {"ReduceMin ReduceAll Min", reduce, "ReduceMin"},
    {"Argmax ArgMaxExt", arg_extreme, "ArgMax"},
    {"Argmin ArgMinExt", arg_extreme, "ArgMin"},
    {"ArgMaxWithValue MaxDim", extreme_with_index, "ArgMax"},
    {"ArgMinWithValue MinDim", extreme_with_index, "ArgMin"},
    {"CumSum CumsumExt", cumulative_sum},
    {"TopK TopkExt", top},
    {"Sort SortExt", sort},
});

}  // namespace

std::span<const Translation> arithmetic_translations() { return kArithmeticRows; }

}  // namespace shapewright::mindir
