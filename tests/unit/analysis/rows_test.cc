#include <string>
#include <type_traits>

#include <gtest/gtest.h>

#include "ops/families.h"

namespace shapewright {
namespace {

// These make a row that stops short an error at compile time.
static_assert(!std::is_default_constructible_v<AxisRoles>);
static_assert(!std::is_default_constructible_v<Nature>);
static_assert(!std::is_constructible_v<Nature, Traits, CostRule>);

TEST(Rows, EachStatesEveryPartAndAgreesWithItsOtherOpsets) {
  int rows = 0;
  for (const Family& family : built_in_families()) {
    for (const OpRow& row : family.rows) {
      SCOPED_TRACE(std::string(row.name));
      EXPECT_NE(row.signature.find("->"), std::string_view::npos);
      EXPECT_TRUE(row.infer != nullptr);
      EXPECT_TRUE(row.nature.cost != nullptr);
      EXPECT_TRUE(row.nature.range != nullptr);
      EXPECT_TRUE(row.nature == nature_of({.op = row.name, .domain = family.domain}));
      ++rows;
    }
  }
  EXPECT_GT(rows, 300);
}

TEST(Rows, AnOperatorOfAnotherDomainBorrowsOnlyTheCostOfItsNamesake) {
  const Nature other = nature_of({.op = "Reshape", .domain = "mine"});
  EXPECT_TRUE(other == Nature(trait::kNone, cost_nothing, range_unknown));
  EXPECT_TRUE(nature_of({.op = "Unheard"}) == kComputes);
}

}  // namespace
}  // namespace shapewright
