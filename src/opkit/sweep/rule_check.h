#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "opkit/sweep/shape_rule.h"
#include "opkit/sweep/test_case.h"

namespace shapewright::opkit::test {

/// Holds a description's shape rules to InferShape, case by case.
class RuleCheck {
 public:
  RuleCheck(BuiltOperator& built, const std::vector<ShapeRule>& rules)
      : built_(built), rules_(rules) {}

  /// `was_taken` if the host side, tiling included, accepted the case. Those cases must come first.
  std::optional<Diagnostic> run(const Case& test, bool was_taken);
  bool has_checked(const ShapeRule& rule) const { return checked_.contains(&rule); }

 private:
  BuiltOperator& built_;
  const std::vector<ShapeRule>& rules_;
  std::set<const ShapeRule*> checked_;
  /// The operators, dtypes and attributes with which InferShape has taken some shape.
  std::set<std::string> taken_;
};

}  // namespace shapewright::opkit::test
