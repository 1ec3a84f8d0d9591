#include "tensor/format.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace shapewright {
namespace {

using ::testing::ElementsAre;
using ::testing::Optional;
using Sizes = std::vector<std::int64_t>;

// These four occur in a model that ATC built.
TEST(Format, MatchesShapesSeenInACompiledModel) {
  EXPECT_THAT(storage_shape(Format::kNc1hwc0, Sizes{100, 1, 28, 28}, 16),
              Optional(ElementsAre(100, 1, 28, 28, 16)));
  EXPECT_THAT(storage_shape(Format::kFractalZ, Sizes{16, 1, 5, 5}, 16),
              Optional(ElementsAre(25, 1, 16, 16)));
  EXPECT_THAT(storage_shape(Format::kFractalNz, Sizes{100, 1568}, 16),
              Optional(ElementsAre(98, 7, 16, 16)));
  EXPECT_THAT(storage_shape(Format::kFractalNz, Sizes{1568, 20}, 16),
              Optional(ElementsAre(2, 98, 16, 16)));
}

TEST(Format, BlocksFollowTheDType) {
  EXPECT_EQ(block_length(DType::kFloat32), 16);
  EXPECT_EQ(block_length(DType::kInt4), 64);
  EXPECT_THAT(storage_shape(Format::kNc1hwc0, Sizes{1, 33, 4, 5}, block_length(DType::kInt8)),
              Optional(ElementsAre(1, 2, 4, 5, 32)));
}

TEST(Format, KeepsOuterAxesAndMovesDepthFirst) {
  EXPECT_THAT(storage_shape(Format::kFractalNz, Sizes{2, 3, 17, 8}, 8),
              Optional(ElementsAre(2, 3, 1, 2, 16, 8)));
  EXPECT_THAT(storage_shape(Format::kNdc1hwc0, Sizes{2, 21, 3, 4, 5}, 16),
              Optional(ElementsAre(2, 3, 2, 4, 5, 16)));
  EXPECT_THAT(storage_shape(Format::kNhwc, Sizes{1, 2, 3, 4}, 16),
              Optional(ElementsAre(1, 3, 4, 2)));
}

TEST(Format, RefusesAWrongRankAndOverflow) {
  EXPECT_FALSE(storage_shape(Format::kNc1hwc0, Sizes{1, 2, 3}, 16));
  EXPECT_FALSE(storage_shape(Format::kFractalNz, Sizes{}, 16));
  EXPECT_THROW(storage_shape(Format::kFractalZ, Sizes{1, 1, kInt64Max, 2}, 16), SizeOverflowError);
}

TEST(Format, OneGroupIsThePlainFilter) {
  for (std::int64_t n = 1; n < 40; n += 3) {
    for (std::int64_t c = 1; c < 40; c += 5) {
      EXPECT_EQ(grouped_filter_shape({n, c, 3, 2}, 1, 16),
                storage_shape(Format::kFractalZ, Sizes{n, c, 3, 2}, 16));
    }
  }
}

TEST(Format, SixteenDepthwiseGroupsShareAFractal) {
  EXPECT_THAT(grouped_filter_shape({40, 1, 3, 3}, 40, 16), Optional(ElementsAre(27, 1, 16, 16)));
  EXPECT_FALSE(grouped_filter_shape({40, 1, 3, 3}, 3, 16));
}

}  // namespace
}  // namespace shapewright
