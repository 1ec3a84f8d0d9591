#pragma once

#include <cstdint>
#include <vector>

#include "custom/build/built_operator.h"
#include "custom/test/test_case.h"

namespace shapewright::custom::test {

struct Scheduled {
  Case test;
  /// Roughly how many elements the kernel handles.
  double work = 0;
};

/// The cases of all suites, with the least work first: faults then show early, and in small shapes.
std::vector<Scheduled> schedule_cases(BuiltOperator& built, const std::vector<Suite>& suites,
                                      std::int64_t seed);

}  // namespace shapewright::custom::test
