#include "analysis/size_text.h"

#include <gtest/gtest.h>

#include "symbolic/scope.h"

namespace shapewright {
namespace {

class SizeText : public testing::Test {
 protected:
  static constexpr symbolic::Interval kDeclared{1, kInt64Max};

  static symbolic::SizeSet solve(Condition condition) {
    return narrow(symbolic::SizeSet::of(kDeclared), condition, 100'000);
  }
  static std::string text(Condition condition) {
    return describe_sizes("h", solve(condition), kDeclared);
  }

  symbolic::Scope scope;
  Expr h = scope.symbol("h");
  Condition pyramid = eq(ceil_div(h, 32) * 4, ceil_div(h, 8));
};

TEST_F(SizeText, Bounds) {
  EXPECT_EQ(text(le(h, 512)), "h <= 512");
  EXPECT_EQ(text(ge(floor_div(h, 4), 2)), "h >= 8");
  EXPECT_EQ(text(ge(h, 3) && le(h, 9)), "3 <= h <= 9");
  EXPECT_EQ(text(eq(h, 224)), "h == 224");
  EXPECT_EQ(text(eq(h, 1) || eq(h, 3)), "h is 1 or 3");
}

TEST_F(SizeText, Residues) {
  EXPECT_EQ(text(eq(mod(h, 16), 0)), "h % 16 == 0");
  EXPECT_EQ(text(pyramid), "h % 32 is 0 or 25..31");
  EXPECT_EQ(text(pyramid && ge(h, 40)), "h >= 57 and h % 32 is 0 or 25..31");
  EXPECT_EQ(text(pyramid && le(h, 640)), "h <= 640 and h % 32 is 0 or 25..31");
  EXPECT_EQ(text(eq(mod(h, 6), 0) || eq(mod(h, 6), 3)), "h % 3 == 0");
}

TEST_F(SizeText, SizesThatPassByAccidentStandApart) {
  EXPECT_EQ(text(pyramid || le(h, 2)), "h % 32 is 0 or 25..31, or h is 1..2");
  EXPECT_EQ(text(ne(h, 5)), "h >= 6, or h is 1..4");
}

TEST_F(SizeText, SaysHowFarItCheckedWhatItCannotSolve) {
  EXPECT_NE(
      text(eq(mod(h * h, 5), 1)).find("h is 1, 4, 6, 9, 11, 14, 16, 19 and others (checked up to "),
      std::string::npos);
}

TEST_F(SizeText, SafeMultiples) {
  EXPECT_EQ(safe_multiple(solve(pyramid)), 32);
  EXPECT_EQ(safe_multiple(solve(le(h, 512))), 1);
  EXPECT_EQ(safe_multiple(solve(eq(mod(h, 4), 1))), 0);
}

}  // namespace
}  // namespace shapewright
