#include <algorithm>
#include <numeric>
#include <random>
#include <stdexcept>

#include <gtest/gtest.h>

#include "deploy/memory/greedy.h"
#include "deploy/memory/search.h"
#include "deploy/memory/stacking_search.h"
#include "deploy/memory/validate.h"
#include "shapewright/memory.h"

namespace shapewright::memory {
namespace {

using Blocks = std::vector<Block>;

bool meet(const Block& a, const Block& b) {
  return a.size > 0 && b.size > 0 && std::max(a.lower, b.lower) < std::min(a.upper, b.upper);
}

bool is_valid(const Blocks& blocks, const Offsets& offsets) {
  for (std::size_t a = 0; a < blocks.size(); ++a) {
    if (offsets[a] < 0 || offsets[a] % blocks[a].alignment != 0) return false;
    for (std::size_t b = 0; b < a; ++b) {
      if (meet(blocks[a], blocks[b]) && offsets[a] < offsets[b] + blocks[b].size &&
          offsets[b] < offsets[a] + blocks[a].size) {
        return false;
      }
    }
  }
  return true;
}

// Drops the blocks in every order.
std::int64_t least_height(const Blocks& blocks) {
  std::vector<std::size_t> order(blocks.size());
  std::iota(order.begin(), order.end(), 0);
  std::int64_t least = INT64_MAX;
  Offsets ends(blocks.size());
  do {
    for (std::size_t i = 0; i < order.size(); ++i) {
      const Block& block = blocks[order[i]];
      std::int64_t offset = 0;
      for (std::size_t j = 0; j < i; ++j) {
        if (meet(block, blocks[order[j]])) offset = std::max(offset, ends[j]);
      }
      while (offset % block.alignment != 0) ++offset;
      ends[i] = offset + block.size;
    }
    least = std::min(least, std::ranges::max(ends));
  } while (std::ranges::next_permutation(order).found);
  return least;
}

Blocks random_blocks(std::mt19937& random, std::size_t count, std::int64_t times, bool aligned) {
  const auto below = [&](std::int64_t n) { return static_cast<std::int64_t>(random()) % n; };
  Blocks blocks(count);
  for (Block& block : blocks) {
    block.lower = below(times);
    block = {block.lower, block.lower + 1 + below(3), 1 + below(6), aligned ? 1 + below(4) : 1};
  }
  std::ranges::stable_sort(blocks, {}, &Block::lower);
  return blocks;
}

std::vector<Buffer> buffers_of(const Blocks& blocks) {
  std::vector<Buffer> buffers;
  for (const Block& b : blocks)
    buffers.push_back({std::to_string(buffers.size()), b.lower, b.upper, b.size, b.alignment});
  return buffers;
}

TEST(Search, AgreesWithBruteForceOnWhatFits) {
  int beyond_peak = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    std::mt19937 random(seed);
    const Blocks blocks = random_blocks(random, seed < 20 ? 7 : 6, 5, seed % 2 == 1);
    const std::int64_t least = least_height(blocks);
    const Sections sections(blocks);
    const Neighbours neighbours(sections);
    Search search(sections, neighbours);
    EXPECT_EQ(search.attempt(least - 1, INT64_MAX, INT64_MAX), Search::Outcome::kImpossible)
        << seed;
    ASSERT_EQ(search.attempt(least, INT64_MAX, INT64_MAX), Search::Outcome::kFound) << seed;
    EXPECT_TRUE(is_valid(blocks, search.offsets())) << seed;

    const MemoryResult result = plan_memory(buffers_of(blocks));
    EXPECT_EQ(result.arena, least) << seed;
    EXPECT_TRUE(result.optimal) << seed;
    beyond_peak += least > result.peak_live ? 1 : 0;
  }
  EXPECT_GT(beyond_peak, 20);
}

// Fills a rectangle from the bottom up without a gap.
Blocks tiling(std::mt19937& random, std::int64_t times, std::int64_t height) {
  const auto below = [&](std::int64_t n) { return static_cast<std::int64_t>(random()) % n; };
  Blocks blocks;
  std::vector<std::int64_t> floor(times);
  for (auto low = floor.begin(); *low < height; low = std::ranges::min_element(floor)) {
    const std::int64_t level = *low;
    const auto end = std::find_if(low, floor.end(), [&](std::int64_t h) { return h != level; });
    const std::int64_t length = 1 + below(end - low);
    const std::int64_t size = std::min(1 + below(6), height - level);
    blocks.push_back({low - floor.begin(), low - floor.begin() + length, size});
    std::fill_n(low, length, level + size);
  }
  std::ranges::stable_sort(blocks, {}, &Block::lower);
  return blocks;
}

TEST(Search, RebuildsTilingsThatGreedyMisses) {
  int missed = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    const Blocks blocks = tiling(random, 30, 24);
    const Sections sections(blocks);
    const Neighbours neighbours(sections);
    missed += height_of(blocks, pack_by_size(sections, neighbours)) > 24 ? 1 : 0;
    EXPECT_EQ(plan_memory(buffers_of(blocks)).arena, 24) << seed;
    Search search(sections, neighbours);
    EXPECT_NE(search.attempt(24, 1000, INT64_MAX), Search::Outcome::kImpossible) << seed;
  }
  EXPECT_GT(missed, 50);
}

TEST(Greedy, NeverOverlaps) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    const Blocks blocks = random_blocks(random, 1 + seed, 12, seed % 2 == 1);
    const Sections sections(blocks);
    EXPECT_TRUE(is_valid(blocks, pack_by_size(sections, Neighbours(sections)))) << seed;
    for (const Preference preference :
         {Preference::kLongest, Preference::kLargestArea, Preference::kLargest}) {
      EXPECT_TRUE(is_valid(blocks, pack_by_floor(sections, preference))) << seed;
    }
  }
}

TEST(Stacking, HoldsAtSizesThatItWasNotChosenFor) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    Blocks blocks = random_blocks(random, 30, 15, false);
    const auto resized = [&] {
      for (Block& block : blocks) block.size = static_cast<std::int64_t>(random() % 50);
      return blocks;
    };
    const std::vector<Blocks> samples{resized(), resized(), resized()};
    const Stacking stacking = choose_stacking(samples);
    for (int other = 0; other < 20; ++other) {
      const Blocks sized = resized();
      EXPECT_TRUE(is_valid(sized, stacking.offsets(sized))) << seed;
    }
  }
}

TEST(Validate, RefusesEachKindOfFault) {
  const auto with = [](Buffer second) {
    validate({{{"a", 0, 2, 4, 1, 4}, std::move(second)}}, 12);
  };
  EXPECT_NO_THROW(with({"below", 1, 3, 4, 1, 0}));
  EXPECT_NO_THROW(with({"above", 1, 3, 4, 1, 8}));
  EXPECT_NO_THROW(with({"later", 2, 3, 4, 1, 4}));
  EXPECT_THROW(with({"into it", 1, 3, 5, 1, 0}), std::logic_error);
  EXPECT_THROW(with({"on it", 1, 3, 4, 1, 4}), std::logic_error);
  EXPECT_THROW(with({"out of it", 1, 3, 4, 1, 7}), std::logic_error);
  EXPECT_THROW(with({"too high", 1, 3, 5, 1, 8}), std::logic_error);
  EXPECT_THROW(with({"misaligned", 1, 3, 1, 3, 8}), std::logic_error);
}

TEST(PlanMemory, RefusesBuffersThatMakeNoSense) {
  using Buffers = std::vector<Buffer>;
  EXPECT_THROW(plan_memory(Buffers{{"a", 0, 1, -1}}), UsageError);
  EXPECT_THROW(plan_memory(Buffers{{"a", 1, 0, 1}}), UsageError);
  EXPECT_THROW(plan_memory(Buffers{{"a", 0, 1, 1, 0}}), UsageError);
  EXPECT_THROW(plan_memory(Buffers{{"a", 0, 1, 1}, {"a", 1, 2, 1}}), UsageError);
  EXPECT_THROW(plan_memory(Buffers{{"a", 0, 1, INT64_MAX}}), SizeOverflowError);
  EXPECT_EQ(plan_memory(Buffers{{"a", INT64_MIN, INT64_MAX, 3}, {"b", -5, -4, 2}}).arena, 5);
}

}  // namespace
}  // namespace shapewright::memory
