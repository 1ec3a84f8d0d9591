#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "opkit/compile/built_operator.h"
#include "opkit/sweep/comparison.h"
#include "opkit/sweep/reference.h"
#include "opkit/sweep/schedule.h"
#include "shapewright/op_test.h"

namespace shapewright::opkit::test {

struct Verdict {
  OpCase::Status status = OpCase::Status::kPassed;
  std::vector<Diagnostic> diagnostics;
  std::string printed;
  /// Every output was compared; and some output that has elements was.
  bool compared = false;
  bool compared_values = false;
  /// The host side accepted it, tiling included.
  bool was_taken = false;
  /// It took all the time that it was allowed.
  bool timed_out = false;
  bool lacks_kernel = false;
  std::optional<OpTimeline> timing;
  std::int64_t workspace_bytes = 0;
  std::string trace;
};

/// Runs cases, from any thread, and says whether they pass.
class Judge {
 public:
  /// `references` is null to compare nothing.
  Judge(BuiltOperator& built, const References* references, const OpTestOptions& options)
      : built_(built), references_(references), options_(options) {}

  Verdict run(const Scheduled& scheduled, bool trace = false) const;
  /// The command that runs the case under gdb. The case is saved in the cache.
  std::vector<std::string> gdb_command(const Case& test) const;

 private:
  double seconds_for(double work) const;
  Data data() const { return options_.timing_only ? Data::kForTiming : Data::kAll; }
  void compare(const Scheduled& scheduled, const Arguments& arguments, const Ran& ran,
               Verdict& verdict) const;
  std::optional<Tensor> output_for(const Scheduled& scheduled, const Arguments& arguments,
                                   std::size_t output, Change change, int round,
                                   Verdict& verdict) const;

  BuiltOperator& built_;
  const References* references_;
  const OpTestOptions& options_;
};

}  // namespace shapewright::opkit::test
