#include "ascend/findings.h"

#include <gtest/gtest.h>

namespace shapewright::ascend {
namespace {

TEST(Findings, KeepTheirNodesUntilShownAndThenFoldByTheirWords) {
  const Kind kind{"slow", Severity::kWarning, "{op} is slow in {0}", "avoid {0}"};
  const Node a{.name = "a", .op = "Mod"};
  const Node b{.name = "b", .op = "Mod"};
  Findings findings;
  findings.record({&kind, &a, {"int64"}});
  findings.record({&kind, &a, {"{braces}"}});
  findings.record({&kind, &b, {"int64"}});
  ASSERT_EQ(findings.recorded().size(), 3);
  EXPECT_EQ(findings.recorded()[2]->node, &b);

  const std::vector<Diagnostic> shown = findings.take();
  ASSERT_EQ(shown.size(), 2);
  EXPECT_EQ(shown[0].message, R"(Mod is slow in int64; at "a" and 1 more)");
  EXPECT_EQ(shown[1].hint, "avoid {braces}");
}

}  // namespace
}  // namespace shapewright::ascend
