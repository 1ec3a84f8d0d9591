#include "opkit/sweep/values.h"

#include <set>

#include <gtest/gtest.h>

namespace shapewright::opkit::test {
namespace {

using enum DType;

TEST(MakeValues, IntegersFillTheirRangeAsFarAsTheDtypeHoldsIt) {
  const Tensor tensor = make_values({.range = std::pair(-5.0, 2.5)}, kUint8, {500}, Random({1}));
  const auto* first = tensor.data<std::uint8_t>();
  EXPECT_EQ(std::set<int>(first, first + 500), (std::set{0, 1, 2}));
  EXPECT_THROW(make_values({.range = std::pair(0.1, 0.9)}, kInt32, {1}, Random({1})), UsageError);
}

}  // namespace
}  // namespace shapewright::opkit::test
