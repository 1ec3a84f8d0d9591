#pragma once

#include <string>

#include "opkit/sweep/judge.h"
#include "shapewright/op_test.h"

namespace shapewright::opkit::test {

/// Throws before any work is done: FileError if `path` cannot be written, and UsageError if that
/// would replace a file that is not a trace.
void check_trace_path(const std::string& path);

/// Of a verdict that has a timing. Writes its trace, unless `trace_path` is empty.
OpTimeline make_timeline(const Case& test, const Verdict& verdict, const std::string& trace_path);

}  // namespace shapewright::opkit::test
