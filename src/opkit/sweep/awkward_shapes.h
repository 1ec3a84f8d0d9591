#pragma once

#include <cstdint>
#include <vector>

#include "opkit/sweep/suite.h"
#include "opkit/sweep/test_case.h"

// The sizes at which kernels go wrong, for one chip and dtype.

namespace shapewright::opkit::test {

struct SweptPoint {
  Point point;
  /// The work that it may take, in elements, before its axes are cut.
  double budget = 0;
};

/// Just one if the suite has no variable.
std::vector<SweptPoint> awkward_points(const Suite& suite, const Target& target, std::int64_t seed);

/// The allowed size that is nearest to `size`, from above if there is a choice.
std::int64_t allowed_size(const DimSpec& limits, std::int64_t size);

}  // namespace shapewright::opkit::test
