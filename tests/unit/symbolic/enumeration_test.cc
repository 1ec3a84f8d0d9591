// The algebra against enumeration. SHAPEWRIGHT_FORMULAS widens the search.

#include <algorithm>
#include <cstdlib>
#include <string>

#include <gtest/gtest.h>

#include "symbolic/facts.h"
#include "symbolic/random_formula.h"
#include "symbolic/size_set.h"

namespace shapewright::test {
namespace {

using symbolic::Facts;

unsigned seed_count() {
  const char* text = std::getenv("SHAPEWRIGHT_FORMULAS");
  return text != nullptr ? static_cast<unsigned>(std::stoul(text)) : 600;
}

testing::AssertionResult agrees(Expr expr, const Formula& formula,
                                const std::vector<Point>& points) {
  const std::vector<std::int64_t> values = RandomFormulas::values(expr, points);
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (values[i] == formula.reference(points[i])) continue;
    return testing::AssertionFailure()
           << to_string(expr) << " is " << values[i] << ", not " << formula.reference(points[i])
           << ", at " << testing::PrintToString(points[i]) << "; from " << to_string(formula.expr);
  }
  return testing::AssertionSuccess();
}

Formula as_formula(const Statement& s) {
  return {s.condition.value(), [s](const Point& p) { return s.reference(p) ? 1 : 0; }};
}

TEST(Enumeration, ConstructorsKeepTheValueForAllIntegers) {
  for (unsigned seed = 0; seed < 3 * seed_count(); ++seed) {
    RandomFormulas random(seed, 2, {-7, 9});
    const Formula formula = seed % 3 == 0 ? as_formula(random.statement(3)) : random.formula(4);
    ASSERT_TRUE(agrees(formula.expr, formula, random.points(9))) << "seed " << seed;
  }
}

TEST(Enumeration, WhatFollowsFromFactsHoldsWhereverTheyDo) {
  unsigned simplified = 0;
  unsigned decided = 0;
  for (unsigned seed = 0; seed < seed_count(); ++seed) {
    const int symbols = 1 + static_cast<int>(seed % 3);
    RandomFormulas random(seed, symbols, {seed % 2, seed % 5 == 0 ? 40 : kInt64Max});
    std::vector<Point> points = random.points(std::array{150, 18, 7}.at(seed % 3));
    Facts facts;
    std::string learned = "seed " + std::to_string(seed);
    for (int round = 0; round < 4; ++round) {
      for (int question = 0; question < 3; ++question) {
        const Formula formula = random.formula(3);
        const Expr simple = facts.simplify(formula.expr);
        ASSERT_TRUE(agrees(simple, formula, points)) << learned;
        const symbolic::Interval range = facts.range_of(simple);
        ASSERT_TRUE(std::ranges::all_of(
            points, [&](const Point& p) { return range.contains(formula.reference(p)); }))
            << learned << "; the range of " << to_string(simple);
        const Statement statement = random.statement(2);
        const Condition decision = facts.decide(statement.condition);
        ASSERT_TRUE(agrees(decision.value(), as_formula(statement), points)) << learned;
        simplified += simple != formula.expr ? 1 : 0;
        decided +=
            decision.value().is_constant() && !statement.condition.value().is_constant() ? 1 : 0;
      }
      const Statement fact = random.statement(round % 3);
      if (std::ranges::none_of(points, fact.reference)) continue;
      std::erase_if(points, std::not_fn(fact.reference));
      facts.learn(fact.condition);
      learned += "; " + to_string(fact.condition);
    }
  }
  // An engine that never simplified would pass all of the above.
  EXPECT_GT(simplified, 2 * seed_count());
  EXPECT_GT(decided, 2 * seed_count());
}

TEST(Enumeration, SolvedSetsHoldExactlyTheSizesThatPass) {
  unsigned unbounded = 0;
  for (unsigned seed = 0; seed < seed_count(); ++seed) {
    RandomFormulas random(seed, 1, {0, kInt64Max});
    const Statement first = random.statement(3);
    const Statement second = random.statement(2);
    symbolic::SizeSet set = symbolic::SizeSet::of({0, kInt64Max});
    set = narrow(narrow(set, first.condition, 20'000), second.condition, 20'000);
    unbounded += set.exact_up_to == kInt64Max ? 1 : 0;
    for (const std::int64_t start : {0, 10'000}) {
      for (std::int64_t size = start; size < start + 200; ++size) {
        const bool passes = first.reference({size}) && second.reference({size});
        if (size > set.exact_up_to && !passes) continue;
        ASSERT_EQ(set.contains(size), passes) << "seed " << seed << " at " << size << ": "
                                              << to_string(first.condition && second.condition);
      }
    }
  }
  EXPECT_GT(unbounded, seed_count() / 2);
}

}  // namespace
}  // namespace shapewright::test
