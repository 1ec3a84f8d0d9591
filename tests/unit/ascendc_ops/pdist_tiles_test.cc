// The Ascend C Pdist's index arithmetic, at sizes whose output is too large to compute in a test.

#define __aicore__

#include <cstdint>
#include <vector>

#include <gtest/gtest.h>

#include "../../../ascendc/ops/pdist/op_host/pdist_custom_plan.h"
#include "../../../ascendc/ops/pdist/op_kernel/pdist_custom_tiles.h"

namespace pdist {
namespace {

// Where each row's pairs start, by counting.
std::vector<int64_t> row_starts(int64_t rows) {
  std::vector<int64_t> starts = {0};
  for (int64_t i = 0; i < rows; ++i) starts.push_back(starts.back() + rows - 1 - i);
  return starts;
}

TEST(PdistTiles, TheCoresWriteEveryPairOnceInItsPlace) {
  for (const int64_t rows : {0, 1, 2, 7, 63, 64, 65, 66, 129, 1000, 6455}) {
    for (const int64_t cores : {1, 8, 40, 48}) {
      const std::vector<int64_t> starts = row_starts(rows);
      std::vector<int64_t> next = starts;
      std::vector<Position> cuts(cores + 1);
      Work(rows).divide(cores, cuts.data());
      for (int64_t core = 0; core < cores; ++core) {
        TileWalk walk(rows, cuts[core], cuts[core + 1]);
        for (Tile tile{}; walk.next(tile);) {
          for (int32_t r = 0; r < tile.rows; ++r) {
            ASSERT_GT(tile.run_length(r), 0);
            ASSERT_EQ(tile.run_start(r, rows), next[tile.first_row + r]);
            next[tile.first_row + r] += tile.run_length(r);
          }
        }
      }
      for (int64_t i = 0; i < rows; ++i) ASSERT_EQ(next[i], starts[i + 1]) << rows << " rows";
    }
  }
}

TEST(PdistTiles, IndicesPassThirtyTwoBits) {
  EXPECT_EQ(row_starts(46'342).back(), 1'073'767'311);
  for (const int64_t rows : {46'342, 65'537, 92'683, 1'000'003}) {
    const std::vector<int64_t> starts = row_starts(rows);
    std::vector<Position> cuts(41);
    Work(rows).divide(40, cuts.data());
    // The last block of partners meets every row, and ends its pairs.
    TileWalk walk(rows, {cuts.back().block - 1, 0}, cuts.back());
    int64_t row = 0;
    for (Tile tile{}; walk.next(tile);) {
      for (int32_t r = 0; r < tile.rows; ++r) {
        ASSERT_EQ(tile.run_start(r, rows) + tile.run_length(r), starts[++row]);
      }
    }
    EXPECT_EQ(row, rows - 1);
  }
}

TEST(PdistTiles, CoresGetEqualSharesOfABillionPairs) {
  constexpr int64_t kRows = 46'342;
  std::vector<Position> cuts(41);
  Work(kRows).divide(40, cuts.data());
  int64_t total = 0;
  for (int core = 0; core < 40; ++core) {
    int64_t pairs = 0;
    TileWalk walk(kRows, cuts[core], cuts[core + 1]);
    for (Tile tile{}; walk.next(tile);) pairs += tile.pairs();
    EXPECT_NEAR(static_cast<double>(pairs) * 40 / 1'073'767'311, 1, 0.05) << "core " << core;
    total += pairs;
  }
  EXPECT_EQ(total, 1'073'767'311);
}

TEST(PdistPlan, FewLongRowsDivideTheColumns) {
  PdistCustomTilingData tiling{};
  tiling.rows = 4;
  tiling.pairs = 6;
  tiling.columns = 1'000'000;
  EXPECT_EQ(divide_work(tiling, 40), 40);
  EXPECT_NEAR(static_cast<double>(tiling.columns_per_core), 25'000, 32);
  tiling.rows = 2048;
  tiling.pairs = 2048 * 2047 / 2;
  EXPECT_EQ(divide_work(tiling, 40), 40);
  EXPECT_EQ(tiling.columns_per_core, tiling.columns);
}

}  // namespace
}  // namespace pdist
