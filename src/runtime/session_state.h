#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/plan_cache.h"
#include "runtime/preparer.h"
#include "runtime/route.h"

namespace shapewright::runtime {

/// What the requests of one Session share.
struct SessionState {
  SessionState(Plan planned, std::shared_ptr<Backend> geared, SessionOptions chosen);

  /// Tells the log, unless it has been told of this tensor and format.
  void note_conversion(std::string_view label, Format format);

  Plan plan;
  std::shared_ptr<Backend> backend;
  SessionOptions options;
  /// `input "x"` and `output "y"`.
  std::vector<std::string> input_labels;
  std::vector<std::string> output_labels;
  std::vector<std::optional<Format>> output_formats;

  /// Used only under the lock of `routes`.
  Router router;
  PlanCache<Route> routes;
  /// For outputs that come in another format, or with dims that only the run tells.
  PlanCache<Restoration> restorations;

  std::array<std::atomic<std::int64_t>, 3> served{};
  std::atomic<std::int64_t> failed = 0;
  std::mutex log_mutex;
  std::vector<std::pair<std::string_view, Format>> converted;
  std::vector<std::string> log;

  /// For each gear: whether the log has heard of a preparation that failed in the background.
  std::vector<std::atomic<bool>> has_warned = std::vector<std::atomic<bool>>(plan.gears().size());
  Preparer preparer;
};

}  // namespace shapewright::runtime
