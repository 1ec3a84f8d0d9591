#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/error.h"
#include "shapewright/traffic.h"

// A description of a request log. It counts shapes and elements; it does not predict time.

namespace shapewright {

struct TrafficReportOptions {
  TrafficOptions traffic_options;
  /// Sizes to pad up to. Either each holds one number, and every column that varies is padded to
  /// those; or each is a whole shape.
  std::vector<std::vector<std::int64_t>> boundaries;
  /// A request is short below the first, long below the second, and otherwise very long. Its
  /// length is the largest of its sizes.
  std::array<std::int64_t, 2> thresholds = {256, 1024};
  /// Sizes, in shapes, of the least-recently-used caches to model.
  std::vector<std::int64_t> cache_size;
  /// How many consecutive requests are padded together under per-batch padding.
  std::int64_t batch_size = 8;
  /// The column of latencies. If empty, the one with a name such as "latency_ms" is used.
  std::string latency;
};

struct SizeSummary {
  TrafficColumn column;
  std::int64_t min = 0;
  std::int64_t p50 = 0;
  std::int64_t p99 = 0;
  std::int64_t max = 0;
};

/// A cache that starts empty and is keyed by the exact shape.
struct CacheHits {
  /// Empty for a cache that never evicts.
  std::optional<std::int64_t> cache_size;
  std::int64_t hits = 0;
  double hit_ratio = 0;
};

/// In elements: a request has the product of its sizes.
struct PaddingWaste {
  std::int64_t total_padded = 0;
  std::int64_t wasted = 0;
  /// `wasted / total_padded`.
  double padding_ratio = 0;
};

/// Of latencies as logged, in the log's unit. Percentiles are by nearest rank, to within 0.1%.
struct LatencySummary {
  /// "all", a path, "first_seen", "seen_before", "after_switch" or "same_path".
  std::string group;
  std::int64_t requests = 0;
  double mean = 0;
  double p50 = 0;
  double p99 = 0;
  double max = 0;
};

inline constexpr std::array<std::string_view, 3> kPathNames = {"short", "long", "very_long"};

struct TrafficReport {
  std::string source;
  std::vector<SizeSummary> sizes;
  std::int64_t requests = 0;
  std::int64_t distinct_shapes = 0;
  /// The most frequent few, most frequent first. `earlier` is not filled in.
  std::vector<ShapeCount> commonest;
  /// The unbounded one, then those of the options.
  std::vector<CacheHits> caches;

  std::int64_t useful = 0;
  /// Each size padded to the largest in its column.
  PaddingWaste pad_to_max;
  std::int64_t batch_size = 0;
  PaddingWaste per_batch;
  /// Sorted; empty if none were given.
  std::vector<std::vector<std::int64_t>> boundaries;
  std::optional<PaddingWaste> to_boundaries;
  /// Requests that no boundary holds. They count as padded to the largest request.
  std::int64_t above_top = 0;

  std::array<std::int64_t, 2> thresholds = {};
  /// Requests on each of kPathNames.
  std::array<std::int64_t, 3> paths = {};
  /// Neighbouring requests on different paths.
  std::int64_t path_transitions = 0;

  /// Both empty if the log has no latencies. Groups without requests are left out.
  std::string latency_column;
  std::vector<LatencySummary> latency;

  std::vector<Diagnostic> diagnostics;
  /// The column that said how many requests a row stands for, if one did.
  std::string count_column;
};

/// Reads the log once, as read_traffic() does. Also throws UsageError for options that make no
/// sense, and SizeOverflowError.
TrafficReport describe_traffic(const std::string& path, const TrafficReportOptions& options = {});

/// What the `traffic` command prints, with and without `--json`.
std::string to_json(const TrafficReport& report);
std::string to_text(const TrafficReport& report, bool verbose = false);

}  // namespace shapewright
