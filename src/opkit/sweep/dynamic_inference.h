#pragma once

#include <vector>

#include "opkit/compile/built_operator.h"
#include "opkit/sweep/test_case.h"

namespace shapewright::opkit::test {

/// Hides some of the case's dims, and then its ranks, from InferShape, and gives InferShapeRange
/// ranges around them. Each answer must allow the one for the case itself; one that does not is a
/// finding of severity `wrong`. It stops at a crash or a hang.
std::vector<Diagnostic> check_dynamic_inference(BuiltOperator& built, const Case& test,
                                                Severity wrong);

}  // namespace shapewright::opkit::test
