#include "shapewright/traffic.h"

#include <map>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "base/scratch_folder.h"
#include "deploy/traffic/tally.h"

namespace shapewright {
namespace {

using Counts = std::map<std::int64_t, std::int64_t>;

Counts earlier_counts(const Traffic& traffic) {
  Counts counts;
  for (const ShapeCount& shape : traffic.shapes) {
    if (shape.earlier > 0) counts[shape.sizes[0]] = shape.earlier;
  }
  return counts;
}

TEST(Traffic, FromMemoryIsSortedAndSplitAtHalf) {
  const std::vector<std::string> symbols = {"h", "w"};
  const std::vector<std::int64_t> sizes = {9, 1, 2, 8, 9, 1, 2, 7, 9, 1};
  const Traffic traffic = make_traffic(symbols, sizes);
  ASSERT_EQ(traffic.shapes.size(), 3);
  EXPECT_EQ(traffic.shapes[0].sizes, (std::vector<std::int64_t>{2, 7}));
  EXPECT_EQ(traffic.shapes[2].count, 3);
  EXPECT_EQ(traffic.earlier_requests, 2);
  EXPECT_EQ(earlier_counts(traffic), (Counts{{2, 1}, {9, 1}}));
}

TEST(Traffic, FromMemoryRefusesWhatIsNotRequests) {
  const std::vector<std::string> symbols = {"h", "w"};
  EXPECT_THROW(make_traffic(symbols, {}), UsageError);
  EXPECT_THROW(make_traffic(symbols, std::vector<std::int64_t>{1, 2, 3}), UsageError);
  EXPECT_THROW(make_traffic(symbols, std::vector<std::int64_t>{1, -2}), UsageError);
}

TEST(Traffic, TheMiddleMayFallInsideACountedRow) {
  const test::ScratchFolder folder;
  const Traffic traffic = read_traffic(folder.write("a.csv", "seq,count\n5,1\n6,10\n7,2\n"));
  EXPECT_EQ(traffic.count_column, "count");
  EXPECT_EQ(earlier_counts(traffic), (Counts{{5, 1}, {6, 5}}));
}

TEST(Traffic, ALongFileIsSplitAtExactlyHalf) {
  constexpr int kBlocks = 401;
  constexpr int kBlockRows = 3000;
  std::string block;
  for (int i = 0; i < kBlockRows; ++i) block += i < kBlockRows / 2 ? "1\n" : "2\n";
  std::string text;
  for (int i = 0; i < kBlocks; ++i) text += block;
  const test::ScratchFolder folder;
  const Traffic traffic = read_traffic(folder.write("a.txt", text));
  EXPECT_EQ(traffic.earlier_requests, kBlocks * kBlockRows / 2);
  EXPECT_EQ(earlier_counts(traffic), (Counts{{1, 201 * 1500}, {2, 200 * 1500}}));
}

TEST(Traffic, ProgressCanCancel) {
  const test::ScratchFolder folder;
  const TrafficOptions options = {.on_progress = [](const Progress&) { throw Error("stop"); }};
  EXPECT_THROW(read_traffic(folder.write("a.txt", "1\n"), options), Error);
}

TEST(HalvedTally, ALongStreamIsSplitNearTheMiddleAndSaysWhere) {
  HalvedTally tally;
  for (std::int64_t rows = 1; rows <= 4'000'000; ++rows) {
    tally.add(static_cast<std::size_t>(rows % 2), 1);
    if (rows % 250'000 != 0) continue;
    const Tally half = tally.first_half();
    EXPECT_LE(std::abs(half.requests - rows / 2), rows <= 1'000'000 ? 0 : rows * 3 / 100) << rows;
    EXPECT_EQ(half.counts, (std::vector{half.requests / 2, (half.requests + 1) / 2}));
  }
}

}  // namespace
}  // namespace shapewright
