// Prints the SIMD target, and how many float32 lanes of arithmetic one core does in a second: the
// subtractions and multiply-adds of a Euclidean distance, on registers alone.

#include <algorithm>
#include <chrono>
#include <cstdint>

#include <fmt/core.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "limit.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace limit::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Of each kind: enough to hide the latencies, within sixteen registers.
constexpr int kChains = 8;

double run_operations(float zero, float* sink) {
  constexpr int kRounds = 1'000'000;
  const hn::ScalableTag<float> d;
  hn::Vec<decltype(d)> chains[2 * kChains];
  HWY_UNROLL(16)
  for (int k = 0; k < 2 * kChains; ++k) chains[k] = hn::Set(d, zero * static_cast<float>(k));
  for (int round = 0; round < kRounds; ++round) {
    HWY_UNROLL(16)
    for (int k = 0; k < 2 * kChains; ++k)
      chains[k] = k % 2 == 0 ? hn::MulAdd(chains[k], chains[k], chains[k])
                             : hn::Sub(chains[k], chains[k - 1]);
  }
  HWY_UNROLL(16)
  for (const auto& chain : chains) *sink += hn::GetLane(hn::SumOfLanes(d, chain));
  return static_cast<double>(kRounds) * (2 * kChains) * static_cast<double>(hn::Lanes(d));
}

const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace
}  // namespace limit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace limit {
namespace {

HWY_EXPORT(run_operations);
HWY_EXPORT(target_name);

void print_limit(float zero) {
  double best = 0;
  float sink = 0;
  for (int run = 0; run < 200; ++run) {
    const auto start = std::chrono::steady_clock::now();
    const double operations = HWY_DYNAMIC_DISPATCH(run_operations)(zero, &sink);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    best = std::max(best, operations / time.count());
  }
  fmt::print("{} {:.0f}\n", HWY_DYNAMIC_DISPATCH(target_name)(), best);
}

}  // namespace
}  // namespace limit

// The compiler must not know that the numbers are zeros.
int main(int argc, char** /*argv*/) { limit::print_limit(argc > 0 ? 0.0F : 1.0F); }
#endif
