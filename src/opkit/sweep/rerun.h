#pragma once

#include <string>
#include <vector>

#include "opkit/sweep/test_case.h"
#include "shapewright/op_test.h"

namespace shapewright::opkit::test {

/// The words of the `op test` command that runs just this case, with the same values.
std::vector<std::string> rerun_command(const std::string& folder, const OpTestOptions& options,
                                       const TestDescription& description, bool has_several_ops,
                                       const Case& test);

}  // namespace shapewright::opkit::test
