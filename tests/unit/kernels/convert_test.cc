#include "kernels/convert.h"

#include <cmath>
#include <numeric>

#include "kernels/every_target.h"
#include "kernels/numbers.h"

namespace shapewright {
namespace {

class Convert : public EveryTarget {};
SHAPEWRIGHT_ON_EVERY_TARGET(Convert);

TEST_P(Convert, WidensEveryHalf) {
  std::vector<std::uint16_t> all(1 << 16);
  std::iota(all.begin(), all.end(), 0);
  std::vector<float> floats(all.size());
  for (const DType dtype : {DType::kFloat16, DType::kBfloat16}) {
    widen(all.data(), dtype, 1, std::ssize(all), floats.data());
    for (const std::uint16_t bits : all) {
      const double wanted = half_value(dtype, bits);
      ASSERT_TRUE(std::isnan(wanted) ? std::isnan(floats[bits]) : floats[bits] == wanted) << bits;
    }
  }
}

TEST_P(Convert, RoundsToNearestEvenAroundEveryHalf) {
  for (const DType dtype : {DType::kFloat16, DType::kBfloat16}) {
    std::vector<float> floats{INFINITY, -INFINITY, NAN, 65519.9F, 65520.0F, 3.4e38F, -0.0F};
    for (std::uint16_t bits = 1; std::isfinite(half_value(dtype, bits)); ++bits) {
      const auto tie =
          static_cast<float>((half_value(dtype, bits - 1) + half_value(dtype, bits)) / 2);
      floats.insert(floats.end(), {tie, -std::nextafter(tie, 0.0F), std::nextafter(tie, INFINITY)});
    }
    std::vector<std::uint16_t> halves(floats.size());
    narrow(floats.data(), std::ssize(floats), dtype, halves.data());
    for (std::size_t i = 0; i < floats.size(); ++i)
      ASSERT_EQ(halves[i], half_bits(dtype, floats[i])) << floats[i];
  }
}

}  // namespace
}  // namespace shapewright
