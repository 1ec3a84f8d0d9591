#pragma once

#include <chrono>

#include "shapewright/progress.h"

namespace shapewright::cli {

/// Shows progress on standard error: on a terminal once the work has taken a while, and anywhere
/// if `forced`.
class ProgressBar {
 public:
  explicit ProgressBar(bool forced);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  /// Leaves the cursor at the start of an empty line, also when the work has failed.
  ~ProgressBar();

  void show(const Progress& progress);

 private:
  void erase();

  bool forced_;
  bool terminal_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace shapewright::cli
