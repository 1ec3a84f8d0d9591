#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <vector>

#include "shapewright/session.h"

// The model of tests/data/echo.plan, in plain loops:
//
//     x float32[n, 3, h, w], ids int64[n, w]  ->  y = 2x, z = 2 ids, sum = x summed over h and w
//
// Its gears are (n, h, w) = (1, 4, 4), (2, 8, 8), (2, 4, 32) and (4, 16, 16); ids is padded with 7.

namespace shapewright::test {

Plan echo_plan();

class EchoBackend : public Backend {
 public:
  void prepare(const Plan& plan, std::size_t gear) override;
  void run(const Call& call) override;

  /// That of y: kNd, kNhwc or kNc1hwc0.
  Format format = Format::kNd;
  std::function<void(std::size_t gear)> on_prepare;
  /// Called after the first output has been written.
  std::function<void(const Call&)> on_run;
};

/// Small whole numbers, so that sums are exact.
class EchoRequest {
 public:
  EchoRequest(std::int64_t n, std::int64_t h, std::int64_t w, std::int64_t seed = 0);
  EchoRequest(const EchoRequest&) = delete;
  EchoRequest& operator=(const EchoRequest&) = delete;

  bool is_answered_by(const Response& response) const;

  std::vector<float> x;
  std::vector<std::int64_t> ids;
  std::vector<Input> inputs;

 private:
  std::int64_t n_, h_, w_;
};

/// Counts what is live, and fails when told to.
class CountingAllocator : public Allocator {
 public:
  void* allocate(std::size_t bytes) override;
  void free(void* data, std::size_t bytes) noexcept override;

  std::function<bool()> fails;
  std::atomic<std::int64_t> live_bytes = 0;

 private:
  std::shared_ptr<Allocator> host_ = host_allocator();
};

struct StressResult {
  std::int64_t right = 0;
  std::int64_t wrong = 0;
  std::int64_t backend_failures = 0;
  std::int64_t memory_failures = 0;
  /// Requests that failed though no failure was injected into them.
  std::int64_t unprovoked = 0;
  /// By the allocator's count, once everything has been destroyed.
  std::int64_t leaked_bytes = 0;
  SessionStatistics statistics;
};

/// Requests of every tier from several threads on one Session, with failures injected into the
/// allocator, the backend and the gears' preparation. `on_tenth` is called on one of the threads.
StressResult stress(std::int64_t requests, int threads,
                    const std::function<void()>& on_tenth = nullptr);

}  // namespace shapewright::test
