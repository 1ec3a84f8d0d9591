#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "ops/arithmetic.h"
#include "ops/elements.h"
#include "ops/families.h"
#include "ops/index_pattern.h"
#include "ops/padding/pointwise.h"
#include "symbolic/algebra.h"
#include "tensor/dtype.h"

namespace shapewright {
namespace {

using namespace padding;

void broadcast_all(OpContext& op) {
  Shape shape = op.shape(0);
  for (std::size_t i = 1; i < op.input_count(); ++i) shape = op.broadcast(shape, op.shape(i));
  op.set_shape(0, std::move(shape));
}

// Lists the output if the first `count` inputs are listed, and says whether they are. `element`
// gets their elements at one position.
template <class Function>
bool fold(OpContext& op, std::size_t count, const Function& element) {
  for (std::size_t i = 0; i < count; ++i) {
    if (!op.has_elements(i)) return false;
  }
  const auto dims = listable_output(op, 0);
  if (!dims) return false;
  std::vector<Elements> inputs(count);
  for (std::size_t i = 0; i < count; ++i) inputs[i] = broadcast_elements(op, i, *dims);
  Elements results;
  std::vector<Expr> operands(inputs.size());
  for (std::size_t at = 0; at < inputs[0].size(); ++at) {
    for (std::size_t i = 0; i < count; ++i) operands[i] = inputs[i][at];
    std::optional<Expr> result;
    try {
      result = element(operands);
    } catch (const SizeOverflowError&) {
      // Values, unlike sizes, may wrap around; they are then no longer followed.
      return true;
    }
    if (!result) return true;
    results.push_back(*result);
  }
  op.set_elements(0, std::move(results));
  return true;
}

// A pattern says nothing of values that have wrapped around in the output's dtype.
void drop_pattern_unless_it_fits(OpContext& op) {
  Value& output = op.output(0);
  if (!output.pattern || output.dtype == DType::kInt64) return;
  const auto [lowest, highest] = output.pattern->extremes;
  if (bit_width(output.dtype) < 32
          ? !op.proves(ge(lowest, 0) && le(highest, 1))
          : fit(op, output.dtype, lowest) != lowest || fit(op, output.dtype, highest) != highest) {
    output.pattern.reset();
    output.elements.reset();
  }
}

std::optional<Expr> uniform_value(const IndexPattern& pattern) {
  const auto [lowest, highest] = pattern.extremes;
  return lowest == highest ? std::optional(lowest) : std::nullopt;
}

bool combine_ramps(OpContext& op, Binary what) {
  if (what != Binary::kAdd && what != Binary::kSub && what != Binary::kMul) return false;
  const Shape shape = op.output(0).shape.value_or(Shape());
  std::optional<Ramp> a = broadcast_ramp(op, 0, shape);
  std::optional<Ramp> b = broadcast_ramp(op, 1, shape);
  if (!a || !b) return false;
  if (what == Binary::kMul) {
    const auto is_flat = [](const Ramp& r) {
      return r.steps == std::vector<Expr>(r.steps.size(), 0);
    };
    if (is_flat(*a)) std::swap(a, b);
    if (!is_flat(*b)) return false;
    a->base = a->base * b->base;
    for (Expr& step : a->steps) step = step * b->base;
  } else {
    const std::int64_t sign = what == Binary::kAdd ? 1 : -1;
    a->base = a->base + b->base * sign;
    for (std::size_t k = 0; k < shape.size(); ++k) a->steps[k] = a->steps[k] + b->steps[k] * sign;
  }
  set_ramp(op, 0, *std::move(a));
  return true;
}

// With one operand the same everywhere, these operations are monotone in the other.
void combine_extremes(OpContext& op, Binary what, const IndexPattern& a, const IndexPattern& b) {
  const std::optional<Expr> right = uniform_value(b);
  const bool is_monotone = what == Binary::kDiv ? right && op.proves(ge(*right, 1))
                                                : what <= Binary::kMul || what >= Binary::kMin;
  if (!is_monotone || !(right || uniform_value(a))) return;
  const std::optional<Expr> x = compute(op, what, DType::kInt64, a.extremes.min, b.extremes.min);
  const std::optional<Expr> y = compute(op, what, DType::kInt64, a.extremes.max, b.extremes.max);
  if (x && y) set_extremes(op, 0, {min(*x, *y), max(*x, *y)});
}

// The remainders of consecutive numbers are consecutive too, unless they wrap around.
void wrap_extremes(OpContext& op, const IndexPattern& a, const IndexPattern& b) {
  const std::optional<Expr> divisor = uniform_value(b);
  if (!a.ramp || !divisor || !op.proves(ge(*divisor, 1))) return;
  const auto is_unit = [](Expr step) { return step == 0 || step == 1 || step == -1; };
  if (!std::ranges::all_of(a.ramp->steps, is_unit)) return;
  const auto [lowest, highest] = a.extremes;
  const Condition wraps = ne(floor_div(lowest, *divisor), floor_div(highest, *divisor));
  set_extremes(op, 0,
               {select(wraps, 0, mod(lowest, *divisor)),
                select(wraps, *divisor - 1, mod(highest, *divisor))});
}

void follow_pattern(OpContext& op, Binary what) {
  if (what > Binary::kMax || op.input_count() != 2) return;
  if (!may_have_pattern(op, 0) || !may_have_pattern(op, 1)) return;
  const IndexPattern* a = pattern_of(op, 0);
  const IndexPattern* b = pattern_of(op, 1);
  if (a == nullptr || b == nullptr) return;
  try {
    if (what == Binary::kMod) {
      wrap_extremes(op, *a, *b);
    } else if (!combine_ramps(op, what)) {
      combine_extremes(op, what, *a, *b);
    }
  } catch (const SizeOverflowError&) {
    return;
  }
  drop_pattern_unless_it_fits(op);
}

void infer_binary(OpContext& op, Binary what) {
  broadcast_all(op);
  const bool is_listed = fold(op, op.input_count(), [&](std::span<const Expr> operands) {
    std::optional<Expr> result = operands[0];
    for (const Expr operand : operands.subspan(1)) {
      if (result) result = compute(op, what, op.dtype(0), *result, operand);
    }
    return result;
  });
  if (!is_listed) follow_pattern(op, what);
}

template <Binary kWhat>
void binary(OpContext& op) {
  infer_binary(op, kWhat);
}

template <void (*Rule)(OpContext&)>
void without_broadcast(OpContext& op) {
  for (std::size_t i = 1; i < op.input_count(); ++i) op.expect_shape(i, op.shape(0));
  Rule(op);
}

void infer_mod(OpContext& op) { infer_binary(op, op.flag("fmod") ? Binary::kFmod : Binary::kMod); }

void infer_pow(OpContext& op) {
  broadcast_all(op);
  fold(op, 2,
       [&](std::span<const Expr> x) { return power(op, op.dtype(0), x[0], op.dtype(1), x[1]); });
}

void infer_bit_shift(OpContext& op) {
  broadcast_all(op);
  const Binary what = op.string_attr("direction", "") == "LEFT" ? Binary::kMul : Binary::kDiv;
  fold(op, 2, [&](std::span<const Expr> x) -> std::optional<Expr> {
    const std::int64_t bits = x[1].constant().value_or(-1);
    if (bits < 0 || bits >= std::min(bit_width(op.dtype(0)), 62)) return std::nullopt;
    return compute(op, what, op.dtype(0), x[0], std::int64_t{1} << bits);
  });
}

// Masks of low or of high bits, as in (n + 7) & -8.
void infer_bitwise_and(OpContext& op) {
  broadcast_all(op);
  fold(op, 2, [&](std::span<const Expr> x) -> std::optional<Expr> {
    const Expr value = x[x[1].is_constant() ? 0 : 1];
    const std::optional<std::int64_t> mask = x[x[1].is_constant() ? 1 : 0].constant();
    if (!mask) return std::nullopt;
    if (const std::optional<std::int64_t> number = value.constant()) return *number & *mask;
    const auto low_bits = static_cast<std::uint64_t>(*mask < 0 ? ~*mask : *mask);
    if (!std::has_single_bit(low_bits + 1) || low_bits > INT32_MAX) return std::nullopt;
    const Expr low = mod(value, static_cast<std::int64_t>(low_bits + 1));
    return *mask < 0 ? value - low : low;
  });
}

void infer_unary(OpContext& op, Unary what) {
  same_shape(op);
  if (fold(op, 1, [&](std::span<const Expr> x) { return compute(op, what, op.dtype(0), x[0]); }))
    return;
  const IndexPattern* pattern = what == Unary::kNeg ? pattern_of(op, 0) : nullptr;
  if (pattern == nullptr) return;
  if (std::optional<Ramp> ramp = pattern->ramp) {
    ramp->base = -ramp->base;
    for (Expr& step : ramp->steps) step = -step;
    set_ramp(op, 0, *std::move(ramp));
  } else {
    set_extremes(op, 0, {-pattern->extremes.max, -pattern->extremes.min});
  }
  drop_pattern_unless_it_fits(op);
}

template <Unary kWhat>
void unary(OpContext& op) {
  infer_unary(op, kWhat);
}

void cast_to(OpContext& op, DType to) {
  op.set_dtype(0, to);
  same_shape(op);
  if (fold(op, 1, [&](std::span<const Expr> x) { return convert(op, op.dtype(0), to, x[0]); }))
    return;
  if ((is_integer(to) || to == DType::kBool) && pattern_of(op, 0) != nullptr) {
    op.output(0).pattern = op.input(0).pattern;
    drop_pattern_unless_it_fits(op);
  }
}

void infer_cast(OpContext& op) { cast_to(op, dtype_from_onnx(op.int_attr("to"))); }

void infer_cast_like(OpContext& op) {
  op.output(0).from_data = op.input(0).from_data;
  cast_to(op, op.dtype(1));
}

void infer_bit_cast(OpContext& op) {
  const DType to = dtype_from_onnx(op.int_attr("to"));
  op.set_dtype(0, to);
  op.check(op.dtype(0) == DType::kUnknown || bit_width(to) == bit_width(op.dtype(0)),
           "{} and {} differ in width", op.dtype(0), to);
  same_shape(op);
}

void infer_where(OpContext& op) {
  broadcast_all(op);
  // The unused side of a Where on sizes may come from the data.
  if (op.has_elements(0) && !is_float(op.dtype(1)) && listable_output(op, 0)) {
    for (const std::size_t i : {1U, 2U}) {
      if (is_integer(op.dtype(i)) && op.has_elements(3 - i) && listable_dims(op.shape(i)))
        op.values(i);
    }
  }
  fold(op, 3, [&](std::span<const Expr> x) -> std::optional<Expr> {
    const Condition chooser = op.facts().simplify(symbolic::as_condition(x[0]));
    return choose(op.dtype(1), chooser, x[1], x[2]);
  });
}

void infer_clip(OpContext& op) {
  same_shape(op);
  for (const std::size_t i : {1U, 2U}) {
    if (!op.has_shape(i)) continue;
    op.require(eq(element_count(op.shape(i)), 1), "\"{}\" must be a scalar", op.input_name(i));
  }
  if ((op.has(1) && !op.has_elements(1)) || (op.has(2) && !op.has_elements(2))) return;
  const auto clip = [&](Expr x) {
    std::optional<Expr> result = x;
    for (const auto& [i, what] : {std::pair{1U, Binary::kMax}, std::pair{2U, Binary::kMin}}) {
      if (result && op.has(i))
        result = compute(op, what, op.dtype(0), *result, op.elements(i)->at(0));
    }
    return result;
  };
  if (fold(op, 1, [&](std::span<const Expr> x) { return clip(x[0]); })) return;
  if (const IndexPattern* pattern = pattern_of(op, 0)) {
    const std::optional<Expr> lowest = clip(pattern->extremes.min);
    const std::optional<Expr> highest = clip(pattern->extremes.max);
    if (lowest && highest) set_extremes(op, 0, {*lowest, *highest});
  }
}

void infer_clip_by_attributes(OpContext& op) {
  same_shape(op);
  const symbolic::Real lowest = symbolic::Real::of(op.float_attr("min", -0x1.fffffep127F));
  const symbolic::Real highest = symbolic::Real::of(op.float_attr("max", 0x1.fffffep127F));
  if (op.dtype(0) != DType::kFloat32) return;
  fold(op, 1, [&](std::span<const Expr> x) {
    return min(max(symbolic::Real{x[0]}, lowest), highest).bits;
  });
}

void infer_prelu(OpContext& op) {
  op.expect_broadcast_to(1, op.shape(0));
  same_shape(op);
}

template <Unary kWhat>
void pad_unary(Context& pad) {
  follow_unary(pad, kWhat);
}

template <Binary kWhat>
void pad_binary(Context& pad) {
  follow_binary(pad, kWhat);
}

void pad_mod(Context& pad) {
  follow_binary(pad, pad.op.flag("fmod") ? Binary::kFmod : Binary::kMod);
}

constexpr std::string_view kUnary = "X:T -> Y:T";
constexpr std::string_view kBinary = "A:T B:T -> C:T";
constexpr std::string_view kVariadic = "data:T more*:T -> result:T";
constexpr std::string_view kCompare = "A:T B:T -> C:bool";
constexpr std::string_view kLogic = "A:bool B:bool -> C:bool";

template <Binary kWhat>
constexpr Nature kComparison{trait::kAnyWidth | trait::kCompares, cost_per_output,
                             range_binary<kWhat>};

constexpr auto kElementwiseRows = std::to_array<OpRow>({
    {"Abs", 6, kUnary, unary<Unary::kAbs>, pad_unary<Unary::kAbs>,
     per_element(range_unary<Unary::kAbs>) | trait::kAnyWidth},
    {"Acos", 7, kUnary, same_shape, wild_function, kPointwise},
    {"Acosh", 9, kUnary, same_shape, wild_function, kPointwise},
    {"Add", 7, kBinary, binary<Binary::kAdd>, pad_binary<Binary::kAdd>,
     per_element(range_binary<Binary::kAdd>) | trait::kAnyWidth | trait::kTakesEpsilon},
    {"And", 7, kLogic, binary<Binary::kAnd>, pad_binary<Binary::kAnd>,
     per_element(range_binary<Binary::kAnd>)},
    {"Asin", 7, kUnary, same_shape, wild_function, kPointwise},
    {"Asinh", 9, kUnary, same_shape, keeps_zero, kPointwise},
    {"Atan", 7, kUnary, same_shape, keeps_zero, kPointwise},
    {"Atanh", 9, kUnary, same_shape, wild_function, kPointwise},
    {"BitCast", 26, "input -> output", infer_bit_cast, wild_function, costing(cost_nothing)},
    {"BitShift", 11, kBinary, infer_bit_shift, finite_function, kPointwise},
    {"BitwiseAnd", 18, kBinary, infer_bitwise_and, finite_function, kPointwise},
    {"BitwiseNot", 18, kUnary, same_shape, finite_function, kPointwise},
    {"BitwiseOr", 18, kBinary, broadcast_all, finite_function, kPointwise},
    {"BitwiseXor", 18, kBinary, broadcast_all, finite_function, kPointwise},
    {"Cast", 6, "input -> output", infer_cast, follow_cast,
     Nature(trait::kConverts, cost_per_output, range_cast)},
    {"CastLike", 15, "input target_type:T -> output:T", infer_cast_like, follow_cast,
     Nature(trait::kConverts | trait::kOneDataInput, cost_per_output, range_cast)},
    {"Ceil", 6, kUnary, unary<Unary::kCeil>, pad_unary<Unary::kCeil>,
     per_element(range_unary<Unary::kCeil>)},
    {"Celu", 12, kUnary, same_shape, keeps_zero, kPointwise},
    {"Clip", 6, kUnary, infer_clip_by_attributes, follow_clip,
     per_element(range_clip) | trait::kAnyWidth | trait::kCompares | trait::kTakesEpsilon},
    {"Clip", 11, "input:T min?:T max?:T -> output:T", infer_clip, follow_clip,
     per_element(range_clip) | trait::kAnyWidth | trait::kCompares | trait::kTakesEpsilon},
    {"Cos", 7, kUnary, same_shape, finite_function, per_element(range_between<-1, 1>)},
    {"Cosh", 9, kUnary, same_shape, finite_function, kPointwise},
    {"Div", 7, kBinary, binary<Binary::kDiv>, pad_binary<Binary::kDiv>,
     per_element(range_binary<Binary::kDiv>) | trait::kAnyWidth | trait::kTakesEpsilon},
    {"Elu", 6, kUnary, same_shape, keeps_zero, kPointwise},
    {"Equal", 7, kCompare, binary<Binary::kEqual>, pad_binary<Binary::kEqual>,
     kComparison<Binary::kEqual>},
    {"Erf", 9, kUnary, same_shape, squashes, per_element(range_between<-1, 1>)},
    {"Exp", 6, kUnary, same_shape, follow_exp, per_element(range_exp)},
    {"Floor", 6, kUnary, unary<Unary::kFloor>, pad_unary<Unary::kFloor>,
     per_element(range_unary<Unary::kFloor>)},
    {"Gelu", 20, kUnary, same_shape, keeps_zero, kPointwise},
    {"Greater", 7, kCompare, binary<Binary::kGreater>, pad_binary<Binary::kGreater>,
     kComparison<Binary::kGreater>},
    {"GreaterOrEqual", 12, kCompare, binary<Binary::kGreaterOrEqual>,
     pad_binary<Binary::kGreaterOrEqual>, kComparison<Binary::kGreaterOrEqual>},
    {"HardSigmoid", 6, kUnary, same_shape, gates, per_element(range_between<0, 1>)},
    {"HardSwish", 14, kUnary, same_shape, keeps_zero, kPointwise},
    {"IsInf", 10, "X -> Y:bool", same_shape, follow_is_inf, kComputes},
    {"IsNaN", 9, "X -> Y:bool", same_shape, follow_is_nan, kComputes},
    {"LeakyRelu", 6, kUnary, same_shape, keeps_zero, kPointwise},
    {"Less", 7, kCompare, binary<Binary::kLess>, pad_binary<Binary::kLess>,
     kComparison<Binary::kLess>},
    {"LessOrEqual", 12, kCompare, binary<Binary::kLessOrEqual>, pad_binary<Binary::kLessOrEqual>,
     kComparison<Binary::kLessOrEqual>},
    {"Log", 6, kUnary, same_shape, follow_log, kPointwise},
    {"Max", 6, kVariadic, without_broadcast<binary<Binary::kMax>>, pad_binary<Binary::kMax>,
     per_element(range_binary<Binary::kMax>) | trait::kAnyWidth | trait::kCompares |
         trait::kTakesEpsilon},
    {"Max", 8, kVariadic, binary<Binary::kMax>, pad_binary<Binary::kMax>,
     per_element(range_binary<Binary::kMax>) | trait::kAnyWidth | trait::kCompares |
         trait::kTakesEpsilon},
    {"Mean", 6, kVariadic, without_broadcast<broadcast_all>, finite_function, kPointwise},
    {"Mean", 8, kVariadic, broadcast_all, finite_function, kPointwise},
    {"Min", 6, kVariadic, without_broadcast<binary<Binary::kMin>>, pad_binary<Binary::kMin>,
     per_element(range_binary<Binary::kMin>) | trait::kAnyWidth | trait::kCompares},
    {"Min", 8, kVariadic, binary<Binary::kMin>, pad_binary<Binary::kMin>,
     per_element(range_binary<Binary::kMin>) | trait::kAnyWidth | trait::kCompares},
    {"Mish", 18, kUnary, same_shape, keeps_zero, kPointwise},
    {"Mod", 10, kBinary, infer_mod, pad_mod, per_element(range_mod) | trait::kAnyWidth},
    {"Mul", 7, kBinary, binary<Binary::kMul>, pad_binary<Binary::kMul>,
     per_element(range_binary<Binary::kMul>) | trait::kAnyWidth | trait::kScales},
    {"Neg", 6, kUnary, unary<Unary::kNeg>, pad_unary<Unary::kNeg>,
     per_element(range_unary<Unary::kNeg>) | trait::kAnyWidth | trait::kScales},
    {"Not", 1, "X:bool -> Y:bool", unary<Unary::kNot>, pad_unary<Unary::kNot>,
     per_element(range_unary<Unary::kNot>)},
    {"Or", 7, kLogic, binary<Binary::kOr>, pad_binary<Binary::kOr>,
     per_element(range_binary<Binary::kOr>)},
    {"PRelu", 7, "X:T slope:T -> Y:T", infer_prelu, keeps_zero, kPointwise},
    {"Pow", 7, "X:T Y -> Z:T", infer_pow, follow_pow, kPointwise},
    {"Reciprocal", 6, kUnary, unary<Unary::kReciprocal>, pad_unary<Unary::kReciprocal>,
     per_element(range_unary<Unary::kReciprocal>)},
    {"Relu", 6, kUnary, unary<Unary::kRelu>, pad_unary<Unary::kRelu>,
     per_element(range_unary<Unary::kRelu>)},
    {"Round", 11, kUnary, unary<Unary::kRound>, pad_unary<Unary::kRound>,
     per_element(range_unary<Unary::kRound>)},
    {"Selu", 6, kUnary, same_shape, keeps_zero, kPointwise},
    {"Shrink", 9, kUnary, same_shape, finite_function, kPointwise},
    {"Sigmoid", 6, kUnary, same_shape, gates, per_element(range_between<0, 1>)},
    {"Sign", 9, kUnary, unary<Unary::kSign>, pad_unary<Unary::kSign>,
     per_element(range_unary<Unary::kSign>) | trait::kAnyWidth},
    {"Sin", 7, kUnary, same_shape, keeps_zero, per_element(range_between<-1, 1>)},
    {"Sinh", 9, kUnary, same_shape, keeps_zero, kPointwise},
    {"Softplus", 1, kUnary, same_shape, finite_function, kPointwise},
    {"Softsign", 1, kUnary, same_shape, keeps_zero, per_element(range_between<-1, 1>)},
    {"Sqrt", 6, kUnary, unary<Unary::kSqrt>, pad_unary<Unary::kSqrt>,
     per_element(range_unary<Unary::kSqrt>)},
    {"Sub", 7, kBinary, binary<Binary::kSub>, pad_binary<Binary::kSub>,
     per_element(range_binary<Binary::kSub>) | trait::kAnyWidth},
    {"Sum", 6, kVariadic, without_broadcast<binary<Binary::kAdd>>, pad_binary<Binary::kAdd>,
     per_element(range_binary<Binary::kAdd>)},
    {"Sum", 8, kVariadic, binary<Binary::kAdd>, pad_binary<Binary::kAdd>,
     per_element(range_binary<Binary::kAdd>)},
    {"Swish", 24, kUnary, same_shape, keeps_zero, kPointwise},
    {"Tan", 7, kUnary, same_shape, keeps_zero, kPointwise},
    {"Tanh", 6, kUnary, same_shape, squashes, per_element(range_between<-1, 1>)},
    {"ThresholdedRelu", 1, kUnary, same_shape, finite_function, kPointwise},
    {"Where", 9, "condition:bool X:T Y:T -> output:T", infer_where, follow_where,
     per_element(range_where) | trait::kMoves | trait::kAnyWidth},
    {"Xor", 7, kLogic, binary<Binary::kXor>, pad_binary<Binary::kXor>,
     per_element(range_binary<Binary::kXor>)},
});

}  // namespace

std::span<const OpRow> onnx_ops::elementwise() { return kElementwiseRows; }

}  // namespace shapewright
