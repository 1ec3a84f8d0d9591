#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "shapewright/make_plan.h"
#include "shapewright/session.h"

// Running a log of requests through a Session, with generated values. Times are measured on
// whatever the backends run on.

namespace shapewright {

struct ReplayOptions {
  /// A file of requests. Without one, each gear is tried, the smallest sizes that are routed to it,
  /// and some between. `verify` tries those in any case.
  std::string traffic;
  /// `on_progress` also hears of the replay.
  TrafficOptions traffic_options;
  /// That with which the plan was made.
  std::shared_ptr<const Registry> registry;
  /// Only the first requests.
  std::optional<std::int64_t> limit;
  /// The whole numbers that an input's values are drawn from. By default an input that the plan
  /// checks gets values that pass, one with "mask" in its name is all 1, another of integers is 0
  /// or 1, and floats are from -1 to 1.
  Ranges values;
  /// Its `pool` is not used: each strategy gets one of its own.
  SessionOptions session;
  /// Runs any size. It is the fully dynamic strategy, and what `verify` compares with; without it,
  /// that is pad-to-max.
  std::shared_ptr<Backend> reference;
  bool verify = false;
  /// The largest difference that passes, as a share of the largest reference value or of 1.
  double tolerance = 1e-5;
  /// What the backends are, for the report.
  std::string basis;
  /// A fully dynamic backend is only compared with, if it runs on other hardware.
  bool times_reference = true;
};

struct ReplayedRequest {
  /// Its place in the log, from 0.
  std::int64_t index = 0;
  /// From the start of the replay.
  std::chrono::nanoseconds start{};
  RequestTrace trace;
};

struct ReplayStrategy {
  /// "pad_to_max", "gears" or "dynamic".
  std::string name;
  /// The size of every symbol in each of its gears.
  std::vector<Dims> dims;
  std::vector<ReplayedRequest> requests;
  /// Requests a second, one at a time.
  double throughput = 0;
  double p50_ms = 0;
  double p99_ms = 0;
  SessionStatistics statistics;
};

struct GearLatency {
  /// A size for each column.
  Sizes sizes;
  /// The median time in the backend.
  double latency_ms = 0;
};

struct OutputDifference {
  std::string name;
  /// The largest, as `tolerance` measures it.
  double difference = 0;
  /// The request of the log that differed most.
  std::int64_t request = 0;
  /// Where the largest was, which need not be a size in the log.
  Dims dims;
};

struct ReplayResult {
  std::string basis;
  std::vector<TrafficColumn> columns;
  /// The sizes of every request read, by column.
  std::vector<Sizes> sizes;
  /// Those that the gears could not serve. No strategy runs them.
  std::int64_t refused = 0;
  std::vector<ReplayStrategy> strategies;
  std::vector<GearLatency> latencies;
  /// With `verify`: the strategy compared with, and every output.
  std::string verified_against;
  std::vector<OutputDifference> differences;
  std::vector<Diagnostic> diagnostics;
};

/// `plan` is one of `model`, and `backend` runs its gears. Throws what a Session throws, except for
/// requests that it refuses.
ReplayResult replay(const Model& model, const Plan& plan, const std::shared_ptr<Backend>& backend,
                    const ReplayOptions& options = {});

/// What the `replay` command prints, with and without `--json`. `verbose` lists every request.
std::string to_json(const ReplayResult& result);
std::string to_text(const ReplayResult& result, bool verbose = false);
/// For chrome://tracing and Perfetto.
std::string to_chrome_trace(const ReplayResult& result);
/// The CSV that `gears --latencies` takes.
std::string to_latency_table(const ReplayResult& result);

}  // namespace shapewright
