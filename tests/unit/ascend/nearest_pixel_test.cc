#include "ascend/nearest_pixel.h"

#include <algorithm>
#include <cmath>

#include <gtest/gtest.h>

namespace shapewright::ascend {
namespace {

TEST(NearestPixel, HalfPixelDiffersOnlyAtTies) {
  for (int in = 1; in <= 24; ++in) {
    for (int out = 1; out <= 24; ++out) {
      bool same = true;
      for (int x = 0; x < out; ++x) {
        const double centre = (x + 0.5) * in / out;
        same = same && std::max(std::ceil(centre - 1), 0.0) == std::floor(centre);
      }
      EXPECT_EQ(picks_same_pixels("half_pixel", "round_prefer_floor", in, out), same)
          << in << " to " << out;
    }
  }
}

TEST(NearestPixel, AsymmetricRoundingMattersFromAFactorOfThree) {
  EXPECT_TRUE(picks_same_pixels("asymmetric", "round_prefer_floor", 4, 8));
  EXPECT_FALSE(picks_same_pixels("asymmetric", "round_prefer_floor", 4, 12));
  EXPECT_FALSE(picks_same_pixels("asymmetric", "ceil", 4, 8));
}

TEST(NearestPixel, PyTorchsExportIsAlwaysRight) {
  EXPECT_TRUE(always_picks_same_pixels("asymmetric", "floor"));
  EXPECT_FALSE(always_picks_same_pixels("half_pixel", "floor"));
}

}  // namespace
}  // namespace shapewright::ascend
