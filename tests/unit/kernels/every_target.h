#pragma once

#include <hwy/targets.h>

#include <cstdint>
#include <string>

#include <gtest/gtest.h>

namespace shapewright {

/// A fixture whose tests run once for each SIMD target that the machine has.
class EveryTarget : public testing::TestWithParam<std::int64_t> {
 public:
  EveryTarget() { choose(GetParam()); }
  ~EveryTarget() override { choose(0); }

 private:
  static void choose(std::int64_t target) { hwy::SetSupportedTargetsForTest(target); }
};

#define SHAPEWRIGHT_ON_EVERY_TARGET(fixture)                                                    \
  INSTANTIATE_TEST_SUITE_P(On, fixture, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()), \
                           [](const auto& target) { return hwy::TargetName(target.param); })

/// The most float32 lanes that any target has.
inline constexpr std::int64_t kMostLanes = 16;

}  // namespace shapewright
