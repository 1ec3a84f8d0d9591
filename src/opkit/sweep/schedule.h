#pragma once

#include <cstdint>
#include <vector>

#include "opkit/compile/built_operator.h"
#include "opkit/sweep/test_case.h"

namespace shapewright::opkit::test {

struct Scheduled {
  Case test;
  /// Roughly how many elements the kernel handles.
  double work = 0;
};

/// The cases of all suites, with the least work first: faults then show early, and in small shapes.
std::vector<Scheduled> schedule_cases(BuiltOperator& built, const std::vector<Suite>& suites,
                                      std::int64_t seed);

}  // namespace shapewright::opkit::test
