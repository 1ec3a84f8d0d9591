#include "custom/test/values.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include <gtest/gtest.h>

namespace shapewright::custom::test {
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
  return !compare_values(vector_of<T>(dtype, {got}), vector_of<T>(dtype, {expected}), tolerance);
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

TEST(MakeValues, IntegersFillTheirRangeAsFarAsTheDtypeHoldsIt) {
  const Tensor tensor = make_values({.range = std::pair(-5.0, 2.5)}, kUint8, {500}, Random({1}));
  const auto* first = tensor.data<std::uint8_t>();
  EXPECT_EQ(std::set<int>(first, first + 500), (std::set{0, 1, 2}));
  EXPECT_THROW(make_values({.range = std::pair(0.1, 0.9)}, kInt32, {1}, Random({1})), UsageError);
}

}  // namespace
}  // namespace shapewright::custom::test
