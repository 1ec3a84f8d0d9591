#include "opkit/sweep/shrink.h"

#include <gtest/gtest.h>

namespace shapewright::opkit::test {
namespace {

Sizes shrunk(const DimSpec& limits, const Sizes& start, bool (*fails)(const Sizes&)) {
  const Suite suite{.inputs = {{{.pattern = parse_pattern("s...")}, "x"}},
                    .variables = {{"s", true, limits}}};
  const Case first{.suite = &suite, .point = {{{"s", start}}}, .shapes = {start}};
  return shrink(first, [&](const Case& test) { return fails(test.shapes[0]); }).shapes[0];
}

TEST(Shrink, FindsTheSizeAtWhichAFaultStarts) {
  EXPECT_EQ(shrunk({}, {3, 41, 77}, [](const Sizes& s) { return extent_of(s) > 700; }), Sizes{701});
}

TEST(Shrink, KeepsTheAxesThatAFaultNeeds) {
  const auto fails = [](const Sizes& s) { return s.size() > 1 && s[0] > 1 && s.back() % 2 == 1; };
  EXPECT_EQ(shrunk({}, {40, 6, 333}, fails), (Sizes{2, 1}));
}

TEST(Shrink, StaysWithinTheLimits) {
  const DimSpec limits{.min = 10, .multiple_of = 8, .min_rank = 2};
  EXPECT_EQ(shrunk(limits, {64, 800, 24}, [](const Sizes&) { return true; }), (Sizes{16, 16}));
}

}  // namespace
}  // namespace shapewright::opkit::test
