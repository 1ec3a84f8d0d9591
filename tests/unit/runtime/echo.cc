#include "runtime/echo.h"

#include <algorithm>
#include <random>
#include <stdexcept>
#include <thread>

namespace shapewright::test {
namespace {

using enum DType;

// Only the thread of a stress run draws, so each knows what was done to its own request.
thread_local std::minstd_rand* dice = nullptr;
thread_local bool was_provoked = false;

bool provoke(unsigned one_in) {
  const bool fails = dice != nullptr && (*dice)() % one_in == 0;
  was_provoked = was_provoked || fails;
  return fails;
}

void stress_thread(const Session& session, std::int64_t requests, unsigned seed,
                   StressResult& result, const std::function<void()>& on_tenth) {
  std::minstd_rand random(seed);
  dice = &random;
  const auto draw = [&](std::int64_t most) {
    return static_cast<std::int64_t>(random() % most) + 1;
  };
  // An earlier response, which must stay as it was.
  std::unique_ptr<EchoRequest> earlier;
  Response kept;
  Response response;
  for (std::int64_t k = 1; k <= requests; ++k) {
    const bool is_exact = draw(8) == 1;
    auto request = is_exact ? std::make_unique<EchoRequest>(1, 4, 4, k)
                            : std::make_unique<EchoRequest>(draw(3), draw(9), draw(20), k);
    was_provoked = false;
    try {
      session.run(request->inputs, response);
      ++(request->is_answered_by(response) ? result.right : result.wrong);
      if (draw(16) == 1) {
        if (earlier && !earlier->is_answered_by(kept)) ++result.wrong;
        std::swap(kept, response);
        earlier = std::move(request);
      }
    } catch (const OutOfMemoryError&) {
      ++(was_provoked ? result.memory_failures : result.unprovoked);
    } catch (const BackendError&) {
      ++(was_provoked ? result.backend_failures : result.unprovoked);
    } catch (const std::domain_error&) {
      // A failed preparation fails all who were waiting for it.
      ++result.backend_failures;
    }
    if (draw(200) == 1) session.pool().trim();
    if (on_tenth && k % std::max<std::int64_t>(requests / 10, 1) == 0) on_tenth();
  }
  dice = nullptr;
}

}  // namespace

Plan echo_plan() { return Plan::load(SHAPEWRIGHT_TEST_DATA "/echo.plan"); }

void EchoBackend::prepare(const Plan& /*plan*/, std::size_t gear) {
  if (on_prepare) on_prepare(gear);
}

void EchoBackend::run(const Call& call) {
  const Sizes& shape = call.inputs()[0].shape;
  const std::int64_t n = shape[0];
  const std::int64_t area = shape[2] * shape[3];
  const auto* x = static_cast<const float*>(call.inputs()[0].data);
  const auto* ids = static_cast<const std::int64_t*>(call.inputs()[1].data);

  // Kept, so that a warm run allocates nothing.
  thread_local Sizes stored;
  stored = shape;
  if (format == Format::kNhwc) stored = {n, shape[2], shape[3], 3};
  if (format == Format::kNc1hwc0) stored = {n, 1, shape[2], shape[3], 16};
  auto* y = static_cast<float*>(call.allocate_output(0, kFloat32, stored, format));
  const std::int64_t lanes = format == Format::kNd ? 0 : stored.back();
  std::fill_n(y, n * area * lanes, -1.0F);
  for (std::int64_t k = 0; k < n * 3 * area; ++k)
    y[lanes == 0 ? k : (k / (3 * area) * area + k % area) * lanes + k / area % 3] = 2 * x[k];
  if (on_run) on_run(call);

  auto* z = static_cast<std::int64_t*>(call.allocate_output(1, kInt64, *call.output_shape(1)));
  for (std::int64_t k = 0; k < n * shape[3]; ++k) z[k] = 2 * ids[k];
  auto* sum = static_cast<float*>(call.allocate_output(2, kFloat32, *call.output_shape(2)));
  std::fill_n(sum, n * 3, 0.0F);
  for (std::int64_t k = 0; k < n * 3 * area; ++k) sum[k / area] += x[k];
}

EchoRequest::EchoRequest(std::int64_t n, std::int64_t h, std::int64_t w, std::int64_t seed)
    : n_(n), h_(h), w_(w) {
  for (std::int64_t k = 0; k < n * 3 * h * w; ++k) x.push_back(static_cast<float>((k + seed) % 97));
  for (std::int64_t k = 0; k < n * w; ++k) ids.push_back(k + seed + 100);
  inputs = {{"x", {x.data(), kFloat32, {n, 3, h, w}}}, {"ids", {ids.data(), kInt64, {n, w}}}};
}

bool EchoRequest::is_answered_by(const Response& response) const {
  if (response["y"].shape != Sizes{n_, 3, h_, w_} || response["z"].shape != Sizes{n_, w_} ||
      response["sum"].shape != Sizes{n_, 3}) {
    return false;
  }
  std::vector<float> sums(static_cast<std::size_t>(n_ * 3));
  for (std::size_t k = 0; k < x.size(); ++k) sums[k / static_cast<std::size_t>(h_ * w_)] += x[k];
  const auto is_double = [](auto given, auto got) { return got == 2 * given; };
  return std::equal(x.begin(), x.end(), static_cast<const float*>(response["y"].data), is_double) &&
         std::equal(ids.begin(), ids.end(), static_cast<const std::int64_t*>(response["z"].data),
                    is_double) &&
         std::equal(sums.begin(), sums.end(), static_cast<const float*>(response["sum"].data));
}

void* CountingAllocator::allocate(std::size_t bytes) {
  if (fails && fails()) return nullptr;
  live_bytes += static_cast<std::int64_t>(bytes);
  return host_->allocate(bytes);
}

void CountingAllocator::free(void* data, std::size_t bytes) noexcept {
  live_bytes -= static_cast<std::int64_t>(bytes);
  host_->free(data, bytes);
}

StressResult stress(std::int64_t requests, int threads, const std::function<void()>& on_tenth) {
  const auto allocator = std::make_shared<CountingAllocator>();
  allocator->fails = [] { return provoke(32); };
  const auto backend = std::make_shared<EchoBackend>();
  backend->format = Format::kNhwc;
  std::array<std::atomic<int>, 4> preparations{};
  backend->on_prepare = [&](std::size_t gear) {
    if (++preparations.at(gear) <= 3) throw std::domain_error("not yet");
  };
  backend->on_run = [](const Call& call) {
    if (provoke(100)) throw BackendError("injected");
    if (provoke(100)) call.allocate_output(1, kInt64, {99});
  };
  std::vector<StressResult> parts(static_cast<std::size_t>(threads));
  StressResult all;
  {
    const Session session(echo_plan(), backend,
                          {.dynamic = backend, .cache_size = 256, .pool = BufferPool(allocator)});
    session.prepare(3);
    std::vector<std::thread> workers;
    for (unsigned t = 0; t < parts.size(); ++t) {
      workers.emplace_back([&, t] {
        stress_thread(session, requests / threads, t + 1, parts[t], t == 0 ? on_tenth : nullptr);
      });
    }
    for (std::thread& worker : workers) worker.join();
    all.statistics = session.statistics();
  }
  for (const StressResult& part : parts) {
    all.right += part.right;
    all.wrong += part.wrong;
    all.backend_failures += part.backend_failures;
    all.memory_failures += part.memory_failures;
    all.unprovoked += part.unprovoked;
  }
  all.leaked_bytes = allocator->live_bytes;
  return all;
}

}  // namespace shapewright::test
