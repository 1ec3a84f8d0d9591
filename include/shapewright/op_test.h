#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "shapewright/error.h"
#include "shapewright/expr.h"
#include "shapewright/progress.h"
#include "shapewright/tensor.h"

// Writing and testing Ascend C operators on the emulator, as docs/op-test.md describes. The
// operator runs in other processes, and its faults come back as diagnostics whose `node` is
// "FILE:LINE". Nothing here runs on an NPU or is built with CANN.

namespace shapewright {

struct OpTestOptions {
  /// By default op_test.json in the operator's folder, if that is there.
  std::string description;
  /// The operator's type, where the folder has several.
  std::string op;
  /// One sweep or case of the description, such as "sweep2" or "case1".
  std::string only;
  std::vector<std::string> socs;
  /// "float16", or one for each input and output, as in "float16:float32".
  std::vector<std::string> dtypes;
  /// "x:8,2048;y:2048".
  std::string input_shape;
  Dims dims;
  /// Values as they are typed: "2", "inf", "true", "sum", "[1,2]".
  std::map<std::string, std::string> attributes;
  std::int64_t seed = 0;

  /// Assume no automatic synchronisation, and no slack after the end of a tensor.
  bool strict = false;
  /// Compile with ASan and UBSan.
  bool sanitize = false;
  /// Compile without optimisation.
  bool debug = false;
  /// Model the time alone: no data is made, and no value is compared.
  bool timing_only = false;
  /// Where to write the timeline, in Chrome's trace format.
  std::string trace;
  /// Seconds after which a case counts as hung. By default it grows with the case.
  std::optional<double> timeout;

  std::vector<std::string> include_dirs;
  /// "NAME" or "NAME=VALUE".
  std::vector<std::string> defines;
  /// The interpreter to try for a NumPy reference, unless $SHAPEWRIGHT_PYTHON names one.
  std::string python;
  /// The stages are "compiling", "testing" and "shrinking". It is called on the calling thread.
  OnProgress on_progress;
};

struct OpCase {
  enum class Status : std::uint8_t {
    kPassed,
    kFailed,
    /// The host code declined a shape that nobody had asked for.
    kRefused,
    /// No fault was found, but its values were not compared, or those of no case were.
    kUncompared,
  };

  std::string op;
  std::string soc;
  /// As OpTestOptions::dtypes takes it.
  std::string dtype;
  std::vector<std::pair<std::string, Sizes>> inputs;
  std::map<std::string, std::string> attributes;
  Status status = Status::kPassed;
  /// What the operator and its reference printed.
  std::string printed;
};

/// Where a diagnostic was seen.
struct OpFinding {
  /// Its index among the diagnostics.
  std::size_t diagnostic = 0;
  /// How many cases had it.
  std::int64_t count = 0;
  /// One of them, shrunk if it is an error.
  OpCase example;
  /// The words of the commands that run that case again. `gdb` is only for errors.
  std::vector<std::string> rerun;
  std::vector<std::string> gdb;
};

/// Modelled, never measured. Times are in microseconds, and those of pipes are means over the
/// cores.
struct OpTimeline {
  OpCase of;
  double total_us = 0;
  double scalar_us = 0;
  double vector_us = 0;
  double copy_in_us = 0;
  double copy_out_us = 0;
  double bubbles_us = 0;
  /// These are fractions of 1, which docs/op-test.md defines.
  double vector_utilization = 0;
  double buffer_occupancy = 0;
  double buffer_touched = 0;
  double overlap = 0;
  double imbalance = 0;
  double buffer_bandwidth_use = 0;
  double memory_bandwidth_use = 0;
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_written = 0;
  /// With the system's part.
  std::int64_t workspace_bytes = 0;
  std::vector<double> core_us;
  /// Calls with no published cost.
  std::vector<std::string> guessed_calls;
  /// The file that was written, if any.
  std::string trace;
};

struct OpTestResult {
  /// Counts of cases. Those after a hang or several crashes are skipped.
  std::int64_t passed = 0;
  std::int64_t failed = 0;
  std::int64_t refused = 0;
  std::int64_t skipped = 0;
  /// The cases whose values were compared with a reference.
  std::int64_t compared = 0;
  /// Source files; 0 when the cache had everything.
  std::int64_t compiled = 0;
  std::vector<OpCase> cases;
  std::vector<OpFinding> findings;
  std::optional<OpTimeline> timeline;
  std::vector<Diagnostic> diagnostics;
  /// The cases that neither passed nor failed, for want of values to compare.
  std::int64_t uncompared = 0;
};

/// Builds the operator in `folder` and sweeps it. Throws FileError for a folder, a description or a
/// reference that cannot be read, UsageError, and Error if there is no compiler or no NumPy.
OpTestResult op_test(const std::string& folder, const OpTestOptions& options = {});

struct OpNewResult {
  /// The operator's type, such as "AddRelu".
  std::string op;
  std::string folder;
  /// Relative to it.
  std::vector<std::string> files;
  std::vector<Diagnostic> diagnostics;
};

/// Writes a working operator into `folder`, by default ./`name`, which must be new or empty. `name`
/// is in snake_case or PascalCase. Throws UsageError and FileError.
OpNewResult op_new(const std::string& name, const std::string& folder = "");

/// "passed", "failed", "refused" or "uncompared".
std::string_view to_string(OpCase::Status status);
std::string to_json(const OpTestResult& result);
/// Without what the operator printed, which is printed_text().
std::string to_text(const OpTestResult& result, bool verbose = false);
/// From the first few cases that printed anything, or with `verbose` from all.
std::string printed_text(const OpTestResult& result, bool verbose = false);
std::string to_json(const OpNewResult& result);
std::string to_text(const OpNewResult& result, bool verbose = false);

}  // namespace shapewright
