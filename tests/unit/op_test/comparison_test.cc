#include "opkit/sweep/comparison.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <gtest/gtest.h>

#include "kernels/as_numbers.h"
#include "opkit/sweep/values.h"

namespace shapewright::opkit::test {
namespace {

using enum DType;

template <class T>
Tensor vector_of(DType dtype, const std::vector<T>& elements) {
  const Tensor tensor(dtype, {std::ssize(elements)});
  std::ranges::copy(elements, tensor.data<T>());
  return tensor;
}

template <class T>
bool agree(DType dtype, T got, T expected, const Tolerance& tolerance) {
  return !compare_values(vector_of<T>(dtype, {got}), vector_of<T>(dtype, {expected}), tolerance,
                         {});
}

TEST(CompareValues, UnitsInTheLastPlaceAreCountedAcrossZeroAndPowersOfTwo) {
  const auto halves = agree<std::uint16_t>;
  EXPECT_TRUE(halves(kFloat16, 0x3BFF, 0x3C00, {.ulps = 1}));
  EXPECT_FALSE(halves(kFloat16, 0x3BFF, 0x3C01, {.ulps = 1}));
  EXPECT_TRUE(halves(kFloat16, 0x8000, 0x0000, {}));
  EXPECT_TRUE(halves(kFloat16, 0x8001, 0x0001, {.ulps = 2}));
  EXPECT_FALSE(halves(kFloat16, 0x8001, 0x0001, {.ulps = 1}));
  EXPECT_FALSE(halves(kFloat16, 0x7C00, 0x7BFF, {.ulps = 1}));
}

TEST(CompareValues, NoToleranceCoversNanOrInfinity) {
  const float inf = std::numeric_limits<float>::infinity();
  const float nan = std::numeric_limits<float>::quiet_NaN();
  const Tolerance loose{.relative = 1, .absolute = 1};
  EXPECT_TRUE(agree(kFloat32, nan, -nan, {}));
  EXPECT_FALSE(agree(kFloat32, nan, 1.0F, loose));
  EXPECT_FALSE(agree(kFloat32, 1.0F, inf, loose));
  EXPECT_FALSE(agree(kFloat32, -inf, inf, loose));
  EXPECT_TRUE(agree(kFloat32, 102.0F, 100.0F, {.relative = 0.011, .absolute = 1}));
  EXPECT_FALSE(agree(kFloat32, 102.0F, 100.0F, {.relative = 0.009, .absolute = 1}));
}

TEST(CompareValues, LargeIntegersAreExact) {
  EXPECT_FALSE(agree(kInt64, kInt64Max, kInt64Max - 1, {}));
  EXPECT_FALSE(agree(kInt64, kInt64Max, kInt64Min, {.absolute = 1}));
  EXPECT_TRUE(agree<std::int8_t>(kInt8, -1, 0, {.absolute = 1}));
}

using Row = std::vector<double>;
using RowFunction = std::function<double(const Row&)>;

// A function of each row of a random matrix.
struct RowOperator {
  DType dtype;
  Sizes shape;
  double magnitude = 1;
  std::optional<Tolerance> tolerance;

  Tensor apply(const RowFunction& function, const Tensor& x) const {
    const Row all = numbers_of({x.data(), dtype, shape});
    Row results;
    for (auto row = all.begin(); row != all.end(); row += shape[1])
      results.push_back(function(Row(row, row + shape[1])));
    return convert_values(vector_of(kFloat64, results), dtype);
  }

  double rounded(double value) const {
    const Tensor one = convert_values(vector_of<double>(kFloat64, {value}), dtype);
    return load_chunk(one, 0)[0];
  }

  bool passes(const RowFunction& kernel, const RowFunction& reference, std::int64_t seed = 0,
              bool is_file = false) const {
    const TensorSpec spec{.range = std::pair(-magnitude, magnitude)};
    const Tensor x = make_values(spec, dtype, shape, Random({seed}));
    const auto again = [&](Change change, int round) {
      const Random random({seed, round + 1});
      return apply(is_file ? kernel : reference,
                   change == Change::kNudged ? nudge_values(spec, x, nudge_of(dtype), random)
                                             : make_values(spec, dtype, shape, random));
    };
    return !compare_values(apply(kernel, x), apply(reference, x), tolerance, {again, is_file});
  }
};

constexpr DType kFloatTypes[] = {kFloat16, kBfloat16, kFloat32, kFloat64};

TEST(DefaultTolerance, ZerosAndWrongFactorsFailAtAnyMagnitude) {
  for (const DType dtype : kFloatTypes) {
    for (const double scale : {1e-5, 1e-3, 1.0, 1e3}) {
      const auto times = [&](double factor) -> RowFunction {
        return [=](const Row& x) { return (x[0] + x[1]) * scale * factor; };
      };
      const RowOperator op{dtype, {50, 2}};
      EXPECT_TRUE(op.passes(times(1), times(1)));
      EXPECT_FALSE(op.passes(times(0), times(1))) << to_string(dtype) << scale;
      EXPECT_FALSE(op.passes(times(1.05), times(1))) << to_string(dtype) << scale;
    }
  }
}

TEST(DefaultTolerance, ValuesThatAreSmallByNatureMustBeRight) {
  const auto leaky = [](const Row& x) { return x[0] > -0.8 ? x[0] + 0.8 : 1e-5 * x[0]; };
  const auto cut = [](const Row& x) { return std::max(x[0] + 0.8, 0.0); };
  const auto power = [](const Row& x) { return std::exp(10 * x[0]); };
  const auto flushed = [&](const Row& x) { return power(x) < 1e-4 ? 0 : power(x); };
  for (const DType dtype : kFloatTypes) {
    for (const bool is_file : {false, true}) {
      const RowOperator op{dtype, {300, 1}};
      EXPECT_FALSE(op.passes(cut, leaky, 0, is_file)) << to_string(dtype);
      EXPECT_FALSE(op.passes(flushed, power, 0, is_file)) << to_string(dtype);
    }
  }
}

TEST(DefaultTolerance, AStepExcusesNothingNextToIt) {
  const RowOperator op{kFloat16, {2000, 1}, 200};
  EXPECT_FALSE(op.passes([](const Row& x) { return std::round(x[0]); },
                         [](const Row& x) { return std::nearbyint(x[0]); }));
}

TEST(DefaultTolerance, TermsMayCancelAtAnyMagnitude) {
  const auto exact = [](const Row& x) { return 0.3 * x[0] - 1.7 * x[1]; };
  for (const DType dtype : {kFloat16, kBfloat16, kFloat32}) {
    RowOperator op{dtype, {2000, 2}, 100};
    const auto stepwise = [&](const Row& x) {
      return op.rounded(0.3 * x[0]) - op.rounded(1.7 * x[1]);
    };
    EXPECT_TRUE(op.passes(stepwise, exact)) << to_string(dtype);
    EXPECT_TRUE(op.passes(stepwise, exact, 0, true)) << to_string(dtype);
    op.shape[0] = 1;
    for (int seed = 0; seed < 200; ++seed) EXPECT_TRUE(op.passes(stepwise, exact, seed)) << seed;
  }
}

TEST(DefaultTolerance, ALongSumMayComeOutNearZero) {
  const auto sum = []<class T>(T total) -> RowFunction {
    return [=](const Row& x) {
      T running = total;
      for (const double term : x) running += static_cast<T>(term);
      return running;
    };
  };
  EXPECT_TRUE((RowOperator{kFloat32, {400, 1000}, 50}.passes(sum(0.0F), sum(0.0))));
}

TEST(GivenTolerance, AnAbsoluteOneAboveEveryValueDoesNotPassZeros) {
  const RowOperator op{kFloat16, {50, 1}, 1e-4, Tolerance{.absolute = 1e-3}};
  const auto same = [](const Row& x) { return x[0]; };
  EXPECT_FALSE(op.passes([](const Row&) { return 0.0; }, same));
  EXPECT_TRUE(op.passes([](const Row& x) { return x[0] + 1e-5; }, same));
}

}  // namespace
}  // namespace shapewright::opkit::test
