#pragma once

#include <string>
#include <vector>

#include "opkit/sweep/suite.h"

namespace shapewright::opkit::test {

/// The operator's dtype combinations, each once.
std::vector<Combination> combinations_of(const Description& op);

/// The chips and dtypes that both the suite and the options allow; perhaps none. Throws UsageError
/// for a name that means nothing.
std::vector<Target> choose_targets(const Suite& suite, const OpTestOptions& options,
                                   const std::vector<Chip>& chips, std::vector<Diagnostic>& notes);

}  // namespace shapewright::opkit::test
