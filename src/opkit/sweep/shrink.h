#pragma once

#include <functional>

#include "opkit/sweep/test_case.h"

namespace shapewright::opkit::test {

/// A case within the suite's limits that is no larger than `test`, and for which `fails` holds too.
Case shrink(Case test, const std::function<bool(const Case&)>& fails);

}  // namespace shapewright::opkit::test
