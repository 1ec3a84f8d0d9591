#include <algorithm>
#include <cmath>

#include "emulator_kernel/bench.h"

namespace shapewright::emulator {
namespace {

using testing::ElementsAre;

// Every finite half from 0 up, from the definition.
std::vector<double> all_halves() {
  std::vector<double> halves;
  for (int bits = 0; bits < 0x7C00; ++bits)
    halves.push_back(bits < 1024 ? std::ldexp(bits, -24)
                                 : std::ldexp(1024 + bits % 1024, bits / 1024 - 25));
  return halves;
}

TEST(Half, HasEveryValueAndRoundsTiesToEven) {
  const std::vector<double> halves = all_halves();
  for (std::size_t bits = 0; bits + 1 < halves.size(); ++bits) {
    const auto value = static_cast<float>(halves[bits]);
    const auto tie = static_cast<float>((halves[bits] + halves[bits + 1]) / 2);
    ASSERT_EQ(half(value).bits, bits);
    ASSERT_EQ(static_cast<float>(half(-value)), -value);
    ASSERT_EQ(half(tie).bits, bits + bits % 2);
    ASSERT_EQ(half(std::nextafter(tie, 0.0F)).bits, bits);
    ASSERT_EQ(half(std::nextafter(tie, INFINITY)).bits, bits + 1);
  }
  EXPECT_EQ(static_cast<float>(half(65519.99F)), 65504);
  EXPECT_EQ(static_cast<float>(half(65520)), INFINITY);
  EXPECT_TRUE(std::isnan(static_cast<float>(half(NAN))));
}

template <class To, class From>
std::vector<double> cast(const std::vector<From>& values, RoundMode mode) {
  std::vector<double> result;
  run_clean([&](Bench& b) {
    const auto out = b.blank<To>(values.size());
    Cast(out, b.holding(values), mode, values.size());
    result = values_of(out, values.size());
  });
  return result;
}

TEST(Cast, ToHalfPicksTheNeighbourThatTheModeSays) {
  const std::vector<double> halves = all_halves();
  std::vector<float> values;
  std::vector<double> below, above, odd;
  for (std::size_t bits = 0; bits + 1 < halves.size(); bits += 37) {
    values.push_back(static_cast<float>((halves[bits] + halves[bits + 1]) / 2));
    below.push_back(halves[bits]);
    above.push_back(halves[bits + 1]);
    odd.push_back(halves[bits | 1]);
  }
  EXPECT_EQ(cast<half>(values, RoundMode::CAST_FLOOR), below);
  EXPECT_EQ(cast<half>(values, RoundMode::CAST_TRUNC), below);
  EXPECT_EQ(cast<half>(values, RoundMode::CAST_CEIL), above);
  EXPECT_EQ(cast<half>(values, RoundMode::CAST_ROUND), above);
  EXPECT_EQ(cast<half>(values, RoundMode::CAST_ODD), odd);
}

TEST(Cast, ToIntegersRoundsAndSaturates) {
  const std::vector<float> values = {2.5, -2.5, 3.5, -0.25, 1e20, -INFINITY, NAN};
  constexpr double kMost = 2147483647;
  EXPECT_THAT(cast<int32_t>(values, RoundMode::CAST_RINT),
              ElementsAre(2, -2, 4, 0, kMost, -kMost - 1, 0));
  EXPECT_THAT(cast<int16_t>(values, RoundMode::CAST_ROUND),
              ElementsAre(3, -3, 4, 0, 32767, -32768, 0));
  EXPECT_THAT(cast<int16_t>(values, RoundMode::CAST_FLOOR),
              ElementsAre(2, -3, 3, -1, 32767, -32768, 0));
  EXPECT_THAT(cast<int16_t>(values, RoundMode::CAST_CEIL),
              ElementsAre(3, -2, 4, 0, 32767, -32768, 0));
  EXPECT_THAT(cast<int16_t>(values, RoundMode::CAST_TRUNC),
              ElementsAre(2, -2, 3, 0, 32767, -32768, 0));
  EXPECT_THAT((cast<uint8_t, half>({-1, 300, 0.5, 1.5}, RoundMode::CAST_NONE)),
              ElementsAre(0, 255, 0, 2));
  EXPECT_THAT((cast<int32_t, int64_t>({1LL << 40, -5}, RoundMode::CAST_NONE)),
              ElementsAre(kMost, -5));
}

TEST(Cast, ToFloats) {
  EXPECT_THAT((cast<float, float>({2.5, -1.5}, RoundMode::CAST_FLOOR)), ElementsAre(2, -2));
  EXPECT_FALSE(std::signbit(cast<float, float>({-0.25}, RoundMode::CAST_CEIL)[0]));
  EXPECT_THAT((cast<float, int32_t>({16777217}, RoundMode::CAST_NONE)), ElementsAre(16777216));
  EXPECT_THAT((cast<float, int64_t>({(1LL << 60) + 1}, RoundMode::CAST_CEIL)),
              ElementsAre(0x1.000002p60));
  EXPECT_THAT((cast<bfloat16_t, float>({257, 259}, RoundMode::CAST_RINT)), ElementsAre(256, 260));
  EXPECT_THAT((cast<bfloat16_t, float>({257, -257}, RoundMode::CAST_ROUND)),
              ElementsAre(258, -258));
  EXPECT_THAT((cast<half, int8_t>({-128, 127}, RoundMode::CAST_NONE)), ElementsAre(-128, 127));
}

TEST(Cast, FromInt32ToHalfIsScaled) {
  const auto kernel = [](Bench& b) {
    const auto out = b.blank<half>();
    Cast(out, b.filled<int32_t>(100000), RoundMode::CAST_NONE, 1);
    return values_of(out, 1)[0];
  };
  run_clean([&](Bench& b) {
    SetDeqScale(half(0.25));
    EXPECT_EQ(kernel(b), 24992);
  });
  EXPECT_THAT(run(kernel).text(), testing::HasSubstr("a scale that has not been set"));
}

TEST(Arithmetic, AgreesWithAFloat64Loop) {
  using T = const LocalTensor<float>&;
  struct Case {
    void (*call)(T, T, T);
    double (*expected)(double, double, double);
  };
  constexpr int kCount = 150;
// The destination starts as `d`.
#define CASE(call, expected)                                                        \
  Case {                                                                            \
    []([[maybe_unused]] T d, [[maybe_unused]] T a, [[maybe_unused]] T b) { call; }, \
        []([[maybe_unused]] double d, [[maybe_unused]] double a,                    \
           [[maybe_unused]] double b) -> double { return expected; }                \
  }
  const Case cases[] = {CASE(Add(d, a, b, kCount), a + b),
                        CASE(Sub(d, a, b, kCount), a - b),
                        CASE(Mul(d, a, b, kCount), a * b),
                        CASE(Div(d, a, b, kCount), a / b),
                        CASE(Max(d, a, b, kCount), std::max(a, b)),
                        CASE(Min(d, a, b, kCount), std::min(a, b)),
                        CASE(Adds(d, a, 2.F, kCount), a + 2),
                        CASE(Muls(d, a, 3.F, kCount), a * 3),
                        CASE(Maxs(d, a, 1.F, kCount), std::max(a, 1.)),
                        CASE(Mins(d, a, 1.F, kCount), std::min(a, 1.)),
                        CASE(Abs(d, a, kCount), std::abs(a)),
                        CASE(Relu(d, a, kCount), std::max(a, 0.)),
                        CASE(LeakyRelu(d, a, .5F, kCount), a < 0 ? a / 2 : a),
                        CASE(Exp(d, a, kCount), std::exp(a)),
                        CASE(Ln(d, b, kCount), std::log(b)),
                        CASE(Sqrt(d, b, kCount), std::sqrt(b)),
                        CASE(Rsqrt(d, b, kCount), 1 / std::sqrt(b)),
                        CASE(Reciprocal(d, b, kCount), 1 / b),
                        CASE(Axpy(d, a, 3.F, kCount), d + 3 * a),
                        CASE(MulAddDst(d, a, b, kCount), d + a * b),
                        CASE(FusedMulAdd(d, a, b, kCount), d * a + b),
                        CASE(Duplicate(d, 4.F, kCount), 4),
                        CASE(Floor(d, a, kCount), std::floor(a)),
                        CASE(Ceil(d, a, kCount), std::ceil(a)),
                        CASE(Trunc(d, a, kCount), std::trunc(a)),
                        CASE(Round(d, a, kCount), std::nearbyint(a)),
                        CASE(Log(d, b, kCount), std::log(b)),
                        CASE(Log2(d, b, kCount), std::log2(b)),
                        CASE(Log10(d, b, kCount), std::log10(b)),
                        CASE(Sign(d, a, kCount), (a > 0) - (a < 0)),
                        CASE(Sigmoid(d, a, kCount), 1 / (1 + std::exp(-a))),
                        CASE(Tanh(d, a, kCount), std::tanh(a)),
                        CASE(Erf(d, a, kCount), std::erf(a)),
                        CASE(Sin(d, a, kCount), std::sin(a)),
                        CASE(Cos(d, a, kCount), std::cos(a)),
                        CASE(Tan(d, a, kCount), std::tan(a)),
                        CASE(Asin(d, b, kCount), std::asin(b)),
                        CASE(Acos(d, b, kCount), std::acos(b)),
                        CASE(Atan(d, a, kCount), std::atan(a)),
                        CASE(Asinh(d, a, kCount), std::asinh(a))};
#undef CASE
  std::vector<float> left, right;
  for (int at = 0; at < kCount; ++at) {
    left.push_back(static_cast<float>(at - 72) / 8);
    right.push_back(static_cast<float>(at + 1) / 256);
  }
  for (const Case& one : cases) {
    run_clean([&](Bench& b) {
      const auto out = b.filled(7);
      one.call(out, b.holding(left), b.holding(right));
      const std::vector<double> got = values_of(out, kCount + 1);
      for (int at = 0; at < kCount; ++at) {
        const double expected = one.expected(7, left[at], right[at]);
        ASSERT_NEAR(got[at], expected, 1e-6 * std::abs(expected)) << "case " << &one - cases;
      }
      EXPECT_EQ(got[kCount], 7);
    });
  }
}

TEST(Arithmetic, HalvesOverflowAndIntegersWrap) {
  run_clean([](Bench& b) {
    const auto halves = b.holding<half>({60000, 2049});
    Adds(halves, halves, half(6000), 2);
    EXPECT_THAT(values_of(halves, 2), ElementsAre(INFINITY, 8048));
    const auto shorts = b.holding<int16_t>({32767, -3});
    Muls(shorts, shorts, int16_t{2}, 2);
    EXPECT_THAT(values_of(shorts, 2), ElementsAre(-2, -6));
    const auto sums = b.holding<float>({0.5});
    Axpy(sums, b.holding<half>({300}), half(300), 1);
    EXPECT_THAT(values_of(sums, 1), ElementsAre(90000.5));
  });
}

TEST(Arithmetic, MaxAndMinPassOnANan) {
  run_clean([](Bench& b) {
    const auto out = b.blank();
    Max(out, b.holding<float>({NAN, 1}), b.holding<float>({1, NAN}), 2);
    Min(out[8], b.holding<float>({NAN, 1}), b.holding<float>({1, NAN}), 2);
    for (const int at : {0, 1, 8, 9}) EXPECT_TRUE(std::isnan(out.GetValue(at)));
  });
}

TEST(Arithmetic, Bits) {
  run_clean([](Bench& b) {
    const auto a = b.holding<int16_t>({-7, 12});
    const auto other = b.holding<int16_t>({10, 10});
    const auto out = b.blank<int16_t>();
    And(out, a, other, 2);
    EXPECT_THAT(values_of(out, 2), ElementsAre(8, 8));
    Or(out, a, other, 2);
    EXPECT_THAT(values_of(out, 2), ElementsAre(-5, 14));
    Not(out, a, 2);
    EXPECT_THAT(values_of(out, 2), ElementsAre(6, -13));
    ShiftLeft(out, a, int16_t{12}, 2);
    EXPECT_THAT(values_of(out, 2), ElementsAre(-28672, -16384));
    ShiftRight(out, a, int16_t{3}, 2);
    EXPECT_THAT(values_of(out, 2), ElementsAre(-1, 1));
    ShiftRight(out, a, int16_t{3}, 2, 1, {}, true);
    EXPECT_THAT(values_of(out, 2), ElementsAre(-1, 2));
    ShiftRight(out.ReinterpretCast<uint16_t>(), a.ReinterpretCast<uint16_t>(), uint16_t{15}, 2);
    EXPECT_THAT(values_of(out, 2), ElementsAre(1, 0));
  });
}

}  // namespace
}  // namespace shapewright::emulator
