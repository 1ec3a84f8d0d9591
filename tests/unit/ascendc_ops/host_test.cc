// The host sides of the shipped Ascend C operators.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <set>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "shapewright/emulator/operator.h"

namespace shapewright::emulator {
namespace {

Call add(const Sizes& x, const Sizes& y, const std::string& align = "right") {
  return {.op = "BroadcastAdd",
          .inputs = {{"x", "float32", x}, {"y", "float32", y}},
          .attributes = {{"align", align}}};
}

Call pdist(const Sizes& x) { return {.op = "PdistCustom", .inputs = {{"x", "float16", x}}}; }

bool failed(const std::vector<Finding>& findings) {
  return std::ranges::any_of(findings, &Finding::is_error);
}

Sizes inferred(const Call& call) {
  const Inference inference = infer(call);
  EXPECT_TRUE(inference.findings.empty()) << inference.findings.front().message;
  EXPECT_EQ(inference.outputs.at(0).dtype, call.inputs[0].dtype);
  return inference.outputs.at(0).shape;
}

TEST(BroadcastAddHost, InfersWithUnknownDimsAndRanks) {
  EXPECT_EQ(inferred(add({2, 0}, {3, 1, 1})), (Sizes{3, 2, 0}));
  EXPECT_EQ(inferred(add({-1, -1, -1, -1}, {1, 5, 0, -1})), (Sizes{-1, 5, 0, -1}));
  EXPECT_EQ(inferred(add({-2}, {3})), Sizes{-2});
  EXPECT_EQ(inferred(add({}, {})), Sizes{});
  EXPECT_EQ(inferred(add({1, 1, 1, 1}, {7}, "left")), (Sizes{7, 1, 1, 1}));
  EXPECT_EQ(inferred(add({1, 1, 1, 1}, {7}, "centre")), (Sizes{1, 1, 7, 1}));
  EXPECT_TRUE(failed(infer(add({2, 0}, {3})).findings));
}

TEST(BroadcastAddHost, ARangeIsTheHullOfTheSizesThatBroadcast) {
  std::vector<ShapeRange> ranges;
  for (std::int64_t least = 0; least <= 3; ++least) {
    for (std::int64_t most = least; most <= 3; ++most) ranges.push_back({{least}, {most}});
  }
  for (const ShapeRange& x : ranges) {
    for (const ShapeRange& y : ranges) {
      std::set<std::int64_t> sizes;
      for (std::int64_t a = x.min[0]; a <= x.max[0]; ++a) {
        for (std::int64_t b = y.min[0]; b <= y.max[0]; ++b) {
          if (a == b || a == 1 || b == 1) sizes.insert(a == 1 ? b : a);
        }
      }
      const RangeInference z = infer_ranges(add({-1}, {-1}), {x, y});
      ASSERT_EQ(failed(z.findings), sizes.empty());
      if (sizes.empty()) continue;
      EXPECT_EQ(z.outputs.at(0).min, Sizes{*sizes.begin()});
      EXPECT_EQ(z.outputs.at(0).max, Sizes{*sizes.rbegin()});
    }
  }
  const RangeInference open = infer_ranges(add({-1}, {-1}), {{{1}, {8}}, {{2}, {-1}}});
  EXPECT_EQ(open.outputs.at(0).max, Sizes{-1});
}

TEST(BroadcastAddHost, TilingChecksTheCallersOutputAndFactors) {
  Call call = add({4, 1}, {5});
  call.outputs = {{"z", "float32", {4, 5}}};
  EXPECT_FALSE(failed(tile(call).findings));
  call.outputs = {{"z", "float32", {4, 4}}};
  EXPECT_TRUE(failed(tile(call).findings));

  call = add({4}, {4});
  call.inputs[0].dtype = call.inputs[1].dtype = "int32";
  for (const double alpha : {0.5, 2147483648.0, std::numeric_limits<double>::quiet_NaN()}) {
    call.attributes["alpha"] = alpha;
    EXPECT_TRUE(failed(tile(call).findings)) << alpha;
  }
  call.attributes["alpha"] = -2147483648.0;
  EXPECT_FALSE(failed(tile(call).findings));
}

TEST(PdistHost, InfersWithUnknownDimsAndRanks) {
  EXPECT_EQ(inferred(pdist({5, -1})), Sizes{10});
  EXPECT_EQ(inferred(pdist({0, 3})), Sizes{0});
  EXPECT_EQ(inferred(pdist({-1, 3})), Sizes{-1});
  EXPECT_EQ(inferred(pdist({-2})), Sizes{-1});
  EXPECT_EQ(inferred(pdist({46'342, 1})), Sizes{1'073'767'311});
  EXPECT_EQ(inferred(pdist({100'000, 1})), Sizes{4'999'950'000});
  EXPECT_TRUE(failed(infer(pdist({5})).findings));
  EXPECT_TRUE(failed(infer(pdist({std::int64_t{1} << 40, 1})).findings));
}

TEST(PdistHost, RangesFollowTheRows) {
  RangeInference y = infer_ranges(pdist({-1, 8}), {{{3, 8}, {100, 8}}});
  EXPECT_EQ(y.outputs.at(0).min, Sizes{3});
  EXPECT_EQ(y.outputs.at(0).max, Sizes{4950});
  y = infer_ranges(pdist({-1, 8}), {{{1, 8}, {-1, 8}}});
  EXPECT_EQ(y.outputs.at(0).min, Sizes{0});
  EXPECT_EQ(y.outputs.at(0).max, Sizes{-1});
}

TEST(PdistHost, TilingChecksTheCallersOutputAndAttributes) {
  Call call = pdist({5, 3});
  call.outputs = {{"y", "float16", {9}}};
  EXPECT_TRUE(failed(tile(call).findings));
  call.outputs = {{"y", "float16", {10}}};
  EXPECT_FALSE(failed(tile(call).findings));
  call.attributes = {{"normalization", std::string("batch_norm")}};
  EXPECT_TRUE(failed(tile(call).findings));
  call.attributes = {{"epsilon", -1.0}};
  EXPECT_TRUE(failed(tile(call).findings));
}

}  // namespace
}  // namespace shapewright::emulator
