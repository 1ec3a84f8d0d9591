#include "custom/plugin/fit.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <functional>
#include <optional>
#include <random>

#include <gtest/gtest.h>

#include "symbolic/scope.h"

namespace shapewright::custom {
namespace {

using Size = std::int64_t;
using At = const Point&;
// One output dim, or nothing for a refusal.
using Answer = std::optional<Size>;
using Function = std::function<Answer(At)>;

Size up(Size a, Size b) { return (a + b - 1) / b; }
Answer only_if(bool condition, Size size) { return condition ? Answer(size) : std::nullopt; }

class Subject {
 public:
  Subject(int variables, const Function& function, symbolic::Interval range = {0, INT32_MAX})
      : function_(function), domain_{.shapes = {{}}, .most_elements = Size{1} << 40} {
    for (int v = 0; v < variables; ++v) {
      domain_.variables.push_back(scope_.symbol("v" + std::to_string(v), {}));
      domain_.ranges.push_back(range);
    }
    domain_.shapes[0] = domain_.variables;
    fit = fit_shapes(domain_, [&](At point) {
      ++calls;
      const Answer answer = function(point);
      return answer ? Reply{.accepted = true, .shapes = {{*answer}}} : Reply{.log = "no"};
    });
  }

  const FittedDim& dim() const { return fit.outputs.at(0).dims.value().at(0); }

  // On points that are drawn in another way than the sampler's.
  void expect_right() const {
    ASSERT_EQ(fit.gaps, 0) << fit.refusal << (fit.outputs.empty() ? "" : dim().reason);
    std::mt19937_64 random(7);
    Evaluator formula(*dim().formula);
    std::vector<Evaluator> requirements;
    for (const Condition condition : fit.requirements) requirements.emplace_back(condition.value());
    int accepted = 0;
    for (std::size_t i = 0; i < 6000; ++i) {
      const std::uint64_t limit = std::array<std::uint64_t, 5>{4, 13, 70, 1500, 9000}[i % 5];
      Point point;
      for (const symbolic::Interval range : domain_.ranges)
        point.push_back(std::min(range.lo + static_cast<Size>(random() % limit), range.hi));
      const Answer answer = function_(point);
      const auto holds = [&](Evaluator& requirement) { return requirement(point) == 1; };
      ASSERT_EQ(std::ranges::all_of(requirements, holds), answer.has_value())
          << testing::PrintToString(point);
      if (!answer) continue;
      ++accepted;
      ASSERT_EQ(formula(point), *answer)
          << to_string(*dim().formula) << testing::PrintToString(point);
    }
    EXPECT_GT(accepted, 0);
  }

  Fit fit;
  int calls = 0;

 private:
  Function function_;
  symbolic::Scope scope_;
  Domain domain_;
};

#define EXPECT_FOUND(variables, ...)                                               \
  {                                                                                \
    SCOPED_TRACE(#__VA_ARGS__);                                                    \
    Subject(variables, [](At v) -> Answer { return __VA_ARGS__; }).expect_right(); \
  }

TEST(Fit, FindsFormulasInOneSize) {
  EXPECT_FOUND(1, 3 * v[0] + 2);
  EXPECT_FOUND(1, v[0] * (v[0] - 1) / 2);
  EXPECT_FOUND(1, up(v[0], 16) * 16);
  EXPECT_FOUND(1, (v[0] + 1234) / 4999);
  EXPECT_FOUND(1, v[0] * 3 / 7);
  EXPECT_FOUND(1, v[0] % 6);
  EXPECT_FOUND(1, (32 - v[0] % 32) % 32);
  EXPECT_FOUND(1, (v[0] - 400) / 160 + 1);
  EXPECT_FOUND(1, std::min<Size>(v[0], 5000));
  EXPECT_FOUND(1, std::min<Size>(v[0], 1));
  EXPECT_FOUND(1, std::clamp<Size>(v[0] / 3, 10, 2000));
  EXPECT_FOUND(1, v[0] == 1 ? 7 : v[0] * 2);
}

TEST(Fit, FindsFormulasInSeveral) {
  EXPECT_FOUND(3, v[0] + v[2]);
  EXPECT_FOUND(4, v[0] * v[1] * v[2] * v[3]);
  EXPECT_FOUND(3, (v[0] + v[1]) * v[2]);
  EXPECT_FOUND(2, up(v[0] * v[1], 8));
  EXPECT_FOUND(2, std::max(v[0], v[1]));
  EXPECT_FOUND(2, std::max<Size>(v[0] - v[1], 0));
  EXPECT_FOUND(3, v[0] * up(v[1], 2) * up(v[2], 14));
  EXPECT_FOUND(2, v[0] * std::min<Size>(v[1], 100));
  // This one wraps at the largest sizes.
  EXPECT_FOUND(2, static_cast<std::uint64_t>(v[0]) * (v[1] * (v[1] - 1) / 2));
  EXPECT_FOUND(2, v[1] == 0 ? Answer() : up(v[0], v[1]));
}

TEST(Fit, TurnsRefusalsIntoRequirements) {
  EXPECT_FOUND(3, only_if(v[0] == v[2], v[1] + v[2]));
  EXPECT_FOUND(2, only_if(v[0] == v[1] || v[0] == 1 || v[1] == 1, v[0] == 1 ? v[1] : v[0]));
  EXPECT_FOUND(2, only_if(v[1] == v[0] || v[1] == 1, v[0]));
  EXPECT_FOUND(2, only_if(v[0] % 12 == 0 && v[0] > 0 && v[0] <= 6000, v[0] / 12 * v[1]));
  EXPECT_FOUND(1, only_if(v[0] >= 37 && v[0] <= 7777, v[0]));
  EXPECT_FOUND(2, only_if(v[0] == 3 || v[0] == 8, v[1]));
  EXPECT_FOUND(2, only_if(v[1] == 2 * v[0] + 1, v[1] + v[0]));
  EXPECT_FOUND(3, only_if(v[2] == v[0] + v[1], v[2]));
  EXPECT_FOUND(2, only_if(v[0] <= v[1], v[1] - v[0]));
  EXPECT_FOUND(2, only_if(v[0] * v[1] % 8 == 0, v[0] * v[1] / 8));
  EXPECT_FOUND(2, v[1] > 0 && v[0] % v[1] == 0 ? v[0] / v[1] : Answer());
}

TEST(Fit, LeavesUnknownWhatHasNoFormula) {
  const Subject powers(
      1, [](At v) -> Answer { return std::bit_ceil(static_cast<std::uint64_t>(v[0])); });
  EXPECT_EQ(powers.dim().kind, FittedDim::Kind::kUnknown);
  // One odd size among the small ones, and one at a power of two.
  EXPECT_EQ(Subject(1, [](At v) -> Answer { return v[0] == 777 ? 0 : v[0]; }).fit.gaps, 1);
  EXPECT_EQ(Subject(2, [](At v) -> Answer { return v[1] == 65536 ? 1 : v[0]; }).fit.gaps, 1);
}

TEST(Fit, ShowsWhereAnOperatorOverflows) {
  const Function wraps = [](At v) -> Answer { return static_cast<std::uint32_t>(v[0] * v[0]); };
  EXPECT_NE(Subject(1, wraps).dim().reason.find("it is 0 for [65536]"), std::string::npos);
  Subject(1, wraps, {1, 65535}).expect_right();
}

TEST(Fit, StatesNoRequirementThatItCannotFind) {
  const Subject subject(1, [](At v) { return only_if(v[0] % 7 != 3, v[0]); });
  EXPECT_TRUE(subject.fit.requirements.empty());
  EXPECT_NE(subject.fit.refusal.find("such as [3]: no"), std::string::npos);
  EXPECT_EQ(to_string(subject.dim().formula.value()), "v0");
}

TEST(Fit, TriesEverySizeOfANarrowRangeOnce) {
  const Subject subject(1, [](At v) -> Answer { return up(v[0], 4); }, {1, 8});
  subject.expect_right();
  EXPECT_EQ(subject.calls, 8);
}

using Term = std::function<Size(At)>;

// Never negative, and at most `depth` deep.
Term random_term(std::mt19937_64& random, int depth) {
  if (depth == 0) return [v = random() % 3](At at) { return at[v]; };
  const Term a = random_term(random, depth - 1);
  const Term b = random_term(random, static_cast<int>(random() % static_cast<unsigned>(depth)));
  const auto c = static_cast<Size>(2 + random() % (random() % 2 == 0 ? 8 : 300));
  return [a, b, c, kind = random() % 10](At at) {
    const Size x = a(at);
    const Size y = b(at);
    const auto product = static_cast<Size>(static_cast<std::uint64_t>(x) *
                                           static_cast<std::uint64_t>(y) % (1ULL << 60U));
    return std::array{
        x + y,          product,        x / c,          up(x, c),       x % c,
        std::min(x, c), std::max(x, c), std::min(x, y), std::max(x, y), x > c ? y : x}[kind];
  };
}

TEST(Fit, IsRightOrUnknownOnRandomRules) {
  const char* const wanted = std::getenv("SHAPEWRIGHT_RULES");
  const int count = wanted != nullptr ? std::stoi(wanted) : 40;
  int found = 0;
  for (int seed = 0; seed < count; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(static_cast<std::uint64_t>(seed));
    const Term size = random_term(random, 1 + seed % 3);
    const Term left = random_term(random, seed / 2 % 2);
    const Term right = random_term(random, 1);
    const Subject subject(
        3, [&](At v) { return only_if(seed % 2 == 0 || left(v) <= right(v), size(v)); });
    if (subject.fit.gaps > 0) continue;
    ++found;
    subject.expect_right();
  }
  EXPECT_GT(found, count / 4);
}

}  // namespace
}  // namespace shapewright::custom
