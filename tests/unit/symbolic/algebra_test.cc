#include "symbolic/algebra.h"

#include <cmath>

#include <gtest/gtest.h>

#include "symbolic/facts.h"
#include "symbolic/print.h"
#include "symbolic/real.h"

namespace shapewright::symbolic {
namespace {

class Algebra : public testing::Test {
 protected:
  std::string simplified(Expr e) { return to_string(facts.simplify(e)); }

  Scope scope;
  Facts facts;
  Expr h = scope.symbol("h");
  Expr w = scope.symbol("w");
  Expr n = scope.symbol("n", {0, kInt64Max});
};

TEST_F(Algebra, FiveStrideTwoConvolutionsCollapseToOneDivision) {
  Expr rows = h;
  for (int layer = 0; layer < 5; ++layer) rows = floor_div(rows - 1, 2) + 1;
  EXPECT_EQ(to_string(rows), "ceil(h / 32)");
  for (std::int64_t size = 1; size <= 256; ++size)
    EXPECT_EQ(evaluate(rows, {{"h", size}}), (size + 31) / 32);
}

TEST_F(Algebra, PrintsAsPeopleWrite) {
  EXPECT_EQ(to_string(-floor_div(-h, 8)), "ceil(h / 8)");
  EXPECT_EQ(to_string(floor_div(h * 4 + 6, 8)), "ceil(h / 2)");
  EXPECT_EQ(to_string(mod(h, 7) * 2 + w), "w + 2 * (h % 7)");
  EXPECT_EQ(to_string(eq(mod(h * w, 4), 0)), "(h * w) % 4 == 0");
  EXPECT_EQ(to_string(eq(h + w, n)), "n == h + w");
  EXPECT_EQ(to_string(lt(h + w, 513)), "h + w <= 512");
  EXPECT_EQ(to_string(ge(floor_div(h, 4), 2)), "h >= 8");
  EXPECT_EQ(to_string(broadcast(h, w) + 1), "(h if h != 1 else w) + 1");
  EXPECT_EQ(to_short_string(broadcast(h, w)), "broadcast(h, w)");
}

TEST_F(Algebra, ProductsCancel) {
  EXPECT_EQ(floor_div((h + 1) * (w + 2) * n * 6, (h + 1) * n * 3), w * 2 + 4);
  EXPECT_EQ(floor_div(h * w * n * 96, n * 49 * 96), floor_div(h * w, 49));
}

TEST_F(Algebra, AnEmptyAxisBroadcastAgainstOneStaysEmpty) {
  EXPECT_EQ(evaluate(broadcast(h, n), {{"h", 1}, {"n", 0}}), 0);
}

TEST_F(Algebra, TwoSymbolsThatMayBroadcastAreNotMerged) {
  facts.learn(eq(h, w) || eq(h, 1) || eq(w, 1));
  EXPECT_EQ(facts.simplify(broadcast(h, w)), broadcast(h, w));
  facts.learn(ge(h, 2));
  EXPECT_EQ(facts.simplify(broadcast(h, w)), h);
  facts.learn(ge(w, 2));
  EXPECT_TRUE(facts.proves(eq(h, w)));
}

TEST_F(Algebra, LearnedFactsShortenFormulas) {
  EXPECT_EQ(simplified(floor_div(h, 32) * 32), "32 * (h // 32)");
  Facts aligned = facts.given(eq(mod(h, 32), 0));
  EXPECT_EQ(aligned.simplify(floor_div(h, 32) * 32 - floor_div(h, 8) * 4 * 2 + h), h);
  EXPECT_EQ(simplified(min(h, 512)), "min(h, 512)");
  facts.learn(le(h + w, 512));
  EXPECT_EQ(simplified(min(h, 512)), "h");
}

TEST_F(Algebra, OneStaircaseHasOneSpelling) {
  const Expr quarter = ceil_div(h, 4);
  EXPECT_EQ(simplified(quarter - floor_div(quarter, 2)), "ceil(h / 8)");
  EXPECT_EQ(simplified(floor_div(h, 2) + ceil_div(h, 2)), "h");
}

TEST_F(Algebra, ProvesWhatHoldsAndNothingElse) {
  EXPECT_TRUE(facts.proves(ge(ceil_div(h, 32) * 32, h)));
  EXPECT_TRUE(facts.proves(ge(h * w, h)));
  EXPECT_TRUE(facts.proves(ge(h * h * 2, h)));
  EXPECT_TRUE(facts.proves(ge(ceil_div(h * w, 7) * 7, h * w)));
  EXPECT_FALSE(facts.proves(ge(h * n, h)));
  EXPECT_FALSE(facts.proves(lt(h * n, h)));
}

TEST_F(Algebra, OverflowAndDivisionByZeroAreReported) {
  EXPECT_THROW(h * kInt64Max * 2, SizeOverflowError);
  EXPECT_THROW(floor_div(h, 0), Error);
  EXPECT_EQ(evaluate(h * w, {{"h", kInt64Max}, {"w", 2}}), std::nullopt);
  EXPECT_EQ(evaluate(floor_div(h, n), {{"h", 4}, {"n", 0}}), std::nullopt);
  EXPECT_EQ(evaluate(select(eq(n, 0), 7, floor_div(h, n)), {{"h", 4}, {"n", 0}}), 7);
  EXPECT_EQ(evaluate(h + w, {{"h", 4}}), std::nullopt);
}

TEST_F(Algebra, FormulasOfTwoScopesDoNotMix) {
  Scope other;
  EXPECT_THROW(h + other.symbol("h"), UsageError);
}

TEST_F(Algebra, VeryDeepFormulasStayExactAndPrintable) {
  Expr size = h;
  std::int64_t expected = 1000;
  for (int i = 0; i < 20'000; ++i) {
    size = max(floor_div(size * 3, 2), w) - min(size, 700);
    expected =
        std::max<std::int64_t>(expected * 3 / 2, 900) - std::min<std::int64_t>(expected, 700);
  }
  EXPECT_EQ(evaluate(facts.simplify(size), {{"h", 1000}, {"w", 900}}), expected);
  EXPECT_LT(to_string(size).size(), 100'000U);
  EXPECT_FALSE(named_definitions({&size, 1}).empty());
}

TEST_F(Algebra, FloatStepsRoundAsFloat32Does) {
  for (const float scale : {0.7F, 1.3F, 1.0F / 3, 0.5F, 2.5F, 0.125F}) {
    const Assuming size =
        truncate(to_float32(to_float32(Real::of_integer(h)) * Real::of(scale)), facts);
    for (std::int64_t rows = 1; rows <= 500; ++rows) {
      ASSERT_EQ(evaluate(size.value, {{"h", rows}}),
                static_cast<std::int64_t>(static_cast<float>(rows) * scale))
          << rows << " * " << scale;
    }
  }
}

TEST_F(Algebra, FloatsBecomeIntegersOnlyWhereTheyAreExact) {
  const Assuming size =
      truncate(ceil(to_float32(to_float32(Real::of_integer(h)) / Real::of(3))), facts);
  EXPECT_EQ(to_string(size.value), "ceil(h / 3)");
  int covered = 0;
  int wrong_outside = 0;
  for (int bits = 20; bits <= 26; ++bits) {
    for (std::int64_t rows = (1 << bits) - 40; rows < (1 << bits) + 40; ++rows) {
      const auto real = static_cast<std::int64_t>(std::ceil(static_cast<float>(rows) / 3.0F));
      const bool agrees = evaluate(size.value, {{"h", rows}}) == real;
      const bool is_assumed = evaluate(size.assumption.value(), {{"h", rows}}) == 1;
      EXPECT_TRUE(agrees || !is_assumed) << rows;
      covered += is_assumed ? 1 : 0;
      wrong_outside += agrees ? 0 : 1;
    }
  }
  EXPECT_GT(covered, 0);
  EXPECT_GT(wrong_outside, 0);
}

}  // namespace
}  // namespace shapewright::symbolic
