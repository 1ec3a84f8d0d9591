#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "opkit/compile/cache.h"
#include "opkit/compile/protocol.h"

namespace shapewright::opkit {

/// Runner processes: as many as there are threads asking at once, each kept for the next request.
class Runners {
 public:
  explicit Runners(const Cache& cache);
  Runners(const Runners&) = delete;
  Runners& operator=(const Runners&) = delete;
  ~Runners();

  /// If the runner dies, the reply holds a finding that says why. Throws UsageError for a request
  /// that makes no sense, and OutOfMemoryError.
  wire::Reply ask(const std::string& program, const wire::Request& request);

 private:
  class Runner;

  const Cache* cache_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Runner>> idle_;
};

}  // namespace shapewright::opkit
