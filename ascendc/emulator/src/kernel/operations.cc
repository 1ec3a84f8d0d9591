#include "kernel/operations.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace shapewright::emulator::kernel {
namespace {

using Whole = std::int64_t;

template <auto function, class Number>
void loop(Number* target, const Number* a, const Number* b, int count) {
  for (int at = 0; at < count; ++at) {
    if constexpr (requires { function(*a); }) {
      target[at] = function(a[at]);
    } else if constexpr (requires { function(*a, *b); }) {
      target[at] = function(a[at], b[at]);
    } else {
      target[at] = function(target[at], a[at], b[at]);
    }
  }
}

template <auto function>
constexpr Loop<float> kReal = loop<function, float>;
template <auto function>
constexpr Loop<Whole> kWhole = loop<function, Whole>;

// Integers wrap, and unsigned ones do so by definition.
float wrapping(float number) { return number; }
std::uint64_t wrapping(Whole number) { return number; }

constexpr auto kAdd = [](auto a, auto b) { return wrapping(a) + wrapping(b); };
constexpr auto kSub = [](auto a, auto b) { return wrapping(a) - wrapping(b); };
constexpr auto kMul = [](auto a, auto b) { return wrapping(a) * wrapping(b); };
constexpr auto kMax = [](auto a, auto b) { return larger(a, b); };
constexpr auto kMin = [](auto a, auto b) { return smaller(a, b); };
constexpr auto kRelu = [](auto a) { return larger(a, decltype(a){0}); };
constexpr auto kAddProduct = [](float target, float a, float b) { return target + a * b; };

Whole shift_right(Whole a, Whole by) { return a >> std::clamp<Whole>(by, 0, 63); }
Whole shift_right_rounding(Whole a, Whole by) {
  return shift_right(a, by) + (by > 0 ? shift_right(a, by - 1) & 1 : 0);
}
float sign_of(float a) { return a > 0 ? 1 : a < 0 ? -1 : 0; }

constexpr Types kArithmetic = kReals | kSetOf<std::int16_t, std::int32_t>;
constexpr Types kMasks = kSetOf<std::int16_t, std::uint16_t>;
constexpr Types kShifted = kMasks | kSetOf<std::int32_t, std::uint32_t>;
constexpr Types kMovable = kShifted | kReals | kSetOf<bfloat16_t>;

template <auto function>
constexpr Operation arithmetic(std::string_view name, int traits = Operation::kNone) {
  return {name, kArithmetic, kArithmetic, 1, 1, kReal<function>, kWhole<function>, traits};
}

template <auto function>
constexpr Operation real(std::string_view name, std::uint8_t narrow = 1, std::uint8_t wide = 1,
                         int traits = Operation::kNone) {
  return {name, kReals, kReals, narrow, wide, kReal<function>, nullptr, traits};
}

template <auto function>
constexpr Operation bits(std::string_view name, Types on_910b, Types on_310p,
                         int traits = Operation::kBitwise) {
  return {name, on_910b, on_310p, 1, 1, nullptr, kWhole<function>, traits};
}

// A high-level call counts as so many basic ones.
template <auto function>
constexpr Operation composed(std::string_view name, std::uint8_t cycles) {
  return real<function>(name, 2 * cycles, cycles, Operation::kGuessed);
}

// The most used come first.
constexpr Operation kOperations[] = {
    arithmetic<kAdd>("Add", Operation::kAccumulates),
    arithmetic<kMul>("Mul", Operation::kAccumulates),
    arithmetic<kSub>("Sub", Operation::kAccumulates),
    arithmetic<kMul>("Muls"),
    arithmetic<kAdd>("Adds"),
    bits<[](Whole, Whole b) { return b; }>("Duplicate", kMovable, kMovable),
    real<[](float a) { return std::fabs(a); }>("Abs"),
    real<[](float a) { return std::exp(a); }>("Exp", 4, 2),
    real<[](float a) { return std::log(a); }>("Ln", 4, 2),
    real<[](float a) { return std::sqrt(a); }>("Sqrt", 4, 2),
    real<[](float a, float b) { return a / b; }>("Div", 4, 4),
    arithmetic<kMax>("Max", Operation::kAccumulates),
    arithmetic<kMin>("Min", Operation::kAccumulates),
    arithmetic<kMax>("Maxs"),
    arithmetic<kMin>("Mins"),
    real<kAddProduct>("Axpy", 1, 1, Operation::kUpdates),
    real<kAddProduct>("MulAddDst", 2, 2, Operation::kUpdates),
    real<[](float target, float a, float b) { return target * a + b; }>("FusedMulAdd", 2, 2,
                                                                        Operation::kUpdates),
    real<[](float a) { return 1 / a; }>("Reciprocal"),
    real<[](float a) { return 1 / std::sqrt(a); }>("Rsqrt"),
    real<[](float a, float slope) { return a < 0 ? a * slope : a; }>("LeakyRelu"),
    {"Relu", kReals | kSetOf<std::int32_t>, kReals | kSetOf<std::int32_t>, 1, 1, kReal<kRelu>,
     kWhole<kRelu>},
    bits<[](Whole a) { return a; }>("Copy", kMovable, 0),
    bits<[](Whole a, Whole b) { return a & b; }>("And", kMasks, kMasks),
    bits<[](Whole a, Whole b) { return a | b; }>("Or", kMasks, kMasks),
    bits<[](Whole a) { return ~a; }>("Not", kMasks, kMasks),
    bits<[](Whole a, Whole by) { return wrapping(a) << std::clamp<Whole>(by, 0, 63); }>(
        "ShiftLeft", kShifted, 0, Operation::kNone),
    bits<shift_right>("ShiftRight", kShifted, 0, Operation::kNone),
    bits<shift_right_rounding>("ShiftRight with rounding", kSetOf<std::int16_t, std::int32_t>, 0,
                               Operation::kNone),
    composed<[](float a) { return std::floor(a); }>("Floor", 1),
    composed<[](float a) { return std::ceil(a); }>("Ceil", 1),
    composed<[](float a) { return std::rint(a); }>("Round", 1),
    composed<[](float a) { return std::trunc(a); }>("Trunc", 1),
    composed<[](float a) { return std::log(a); }>("Log", 2),
    composed<[](float a) { return std::log2(a); }>("Log2", 3),
    composed<[](float a) { return std::log10(a); }>("Log10", 3),
    composed<sign_of>("Sign", 8),
    composed<[](float a) { return 1 / (1 + std::exp(-a)); }>("Sigmoid", 10),
    composed<[](float a) { return std::tanh(a); }>("Tanh", 12),
    composed<[](float a) { return std::erf(a); }>("Erf", 30),
    composed<[](float a) { return std::sin(a); }>("Sin", 30),
    composed<[](float a) { return std::cos(a); }>("Cos", 30),
    composed<[](float a) { return std::tan(a); }>("Tan", 30),
    composed<[](float a) { return std::asin(a); }>("Asin", 30),
    composed<[](float a) { return std::acos(a); }>("Acos", 30),
    composed<[](float a) { return std::atan(a); }>("Atan", 30),
    composed<[](float a) { return std::asinh(a); }>("Asinh", 30),
};

}  // namespace

const Operation& operation_named(std::string_view name) {
  for (const Operation& operation : kOperations) {
    if (operation.name == name) return operation;
  }
  throw std::logic_error("no such element-wise call");
}

}  // namespace shapewright::emulator::kernel
