#pragma once

#include <vector>

#include "analysis/analysis.h"
#include "symbolic/facts.h"

namespace shapewright {

/// Warns where the main graph's `value_info` or declared outputs contradict what was inferred.
void check_claims(const Analysis& analysis, symbolic::Facts& facts,
                  std::vector<Diagnostic>& diagnostics);

/// Warns of operators without a rule, and of opsets newer than the rules.
void check_coverage(const Analysis& analysis, std::vector<Diagnostic>& diagnostics);

}  // namespace shapewright
